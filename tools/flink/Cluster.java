import java.nio.file.Path;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.webmonitor.history.HistoryServer;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/**
 * Runs three jobs on a cluster on this machine, and serves its JobManager and a HistoryServer until its input ends.
 *
 * <p>Usage: {@code Cluster SCHEMA FOLDER JOBMANAGER_PORT HISTORY_PORT}
 */
public final class Cluster {
    private static final String[] ADDRESSES = {
        "rest.address", "rest.bind-address", "historyserver.web.address", "jobmanager.bind-host",
        "taskmanager.bind-host"
    };

    private Cluster() {}

    public static void main(String[] args) {
        // Flink's threads would keep the process alive.
        try {
            serve(args);
            System.exit(0);
        } catch (Exception failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }

    private static void serve(String[] args) throws Exception {
        String archive = Path.of(args[1], "archive").toUri().toString();
        Configuration settings = new Configuration();
        for (String key : ADDRESSES) {
            settings.setString(key, "127.0.0.1");
        }
        settings.setString("rest.port", args[2]);
        settings.setString("historyserver.web.port", args[3]);
        settings.setString("jobmanager.archive.fs.dir", archive);
        settings.setString("historyserver.archive.fs.dir", archive);
        settings.setString("historyserver.archive.fs.refresh-interval", "200");
        settings.setString("historyserver.web.tmpdir", Path.of(args[1], "history").toString());
        settings.setString("parallelism.default", "1");
        MiniClusterConfiguration.Builder cluster = new MiniClusterConfiguration.Builder().setConfiguration(settings);
        new MiniCluster(cluster.setNumSlotsPerTaskManager(4).build()).start();

        Configuration client = new Configuration(settings);
        client.setString("execution.target", "remote");
        client.setString("execution.attached", "true");
        StreamTableEnvironment tables = StreamTableEnvironment.create(new StreamExecutionEnvironment(client));
        Recorder.statements(Path.of(args[0])).forEach(tables::executeSql);
        tables.executeSql("INSERT INTO check_db.totals SELECT o.shop, SUM(o.price * o.amount), MAX(s.name) "
                        + "FROM check_db.orders o JOIN check_db.shops s ON o.shop = s.id GROUP BY o.shop").await();
        StreamExecutionEnvironment environment = new StreamExecutionEnvironment(client);
        Programs.dataStream(environment);
        environment.execute("Meters");
        tables.executeSql("INSERT INTO check_db.alerts SELECT UPPER(message) FROM check_db.endless WHERE level > 3");

        Thread history = new Thread(new HistoryServer(settings)::run);
        history.setDaemon(true);
        history.start();
        System.out.println("ready");
        System.in.readAllBytes();
    }
}

import java.nio.file.Path;
import java.util.Arrays;
import org.neo4j.configuration.GraphDatabaseSettings;
import org.neo4j.dbms.api.DatabaseManagementService;
import org.neo4j.dbms.api.DatabaseManagementServiceBuilder;
import org.neo4j.graphdb.GraphDatabaseService;
import org.neo4j.graphdb.Result;
import org.neo4j.graphdb.Transaction;

/**
 * Times a ten-level impact in an embedded Neo4j, and prints [columns reached, least ms, median ms].
 *
 * <p>Neo4j gets the easier task: no network, a label on the start, and no depth, job or expression to return.
 */
public final class Peer {
    private static final String QUERY = "MATCH (:Start)-[:FEEDS*1..10]->(c) WITH DISTINCT c RETURN c.table, c.name";
    private static final int WARM_UP = 2000;
    private static final int ROUNDS = 300;

    private Peer() {}

    public static void main(String[] args) {
        DatabaseManagementService service = new DatabaseManagementServiceBuilder(Path.of(args[0]))
                .setConfig(GraphDatabaseSettings.pagecache_memory, 2L << 30)
                .setConfig(GraphDatabaseSettings.udc_enabled, false)
                .build();
        try {
            GraphDatabaseService database = service.database("neo4j");
            double[] milliseconds = new double[ROUNDS];
            int columns = 0;
            for (int round = -WARM_UP; round < ROUNDS; round++) {
                long start = System.nanoTime();
                columns = impact(database);
                milliseconds[Math.max(round, 0)] = (System.nanoTime() - start) / 1e6;
            }
            Arrays.sort(milliseconds);
            System.out.println("[" + columns + ", " + milliseconds[0] + ", " + milliseconds[ROUNDS / 2] + "]");
        } finally {
            service.shutdown();
        }
    }

    private static int impact(GraphDatabaseService database) {
        try (Transaction transaction = database.beginTx();
                Result rows = transaction.execute(QUERY)) {
            int count = 0;
            for (; rows.hasNext(); rows.next()) {
                count++;
            }
            return count;
        }
    }
}

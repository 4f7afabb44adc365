import java.io.File;
import java.nio.file.Files;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.security.UserGroupInformation;

/** Serves ./logs as /history from a real NameNode and DataNode, with the settings in ./conf/core-site.xml. */
public final class MiniHdfs {
    private MiniHdfs() {}

    public static void main(String[] args) throws Exception {
        Configuration settings = new HdfsConfiguration();
        settings.addResource(new Path("conf/core-site.xml"));
        UserGroupInformation.setConfiguration(settings);
        MiniDFSCluster.Builder builder = new MiniDFSCluster.Builder(settings, new File("hdfs"));
        try (MiniDFSCluster cluster = builder.nameNodePort(Integer.parseInt(args[0])).build()) {
            FileSystem files = cluster.getFileSystem();
            Path logs = new Path(new File("logs").toURI());
            files.copyFromLocalFile(logs, new Path("/history"));
            files.mkdirs(new Path("/private"), new FsPermission((short) 0700));

            // As Spark writes a running application's log: flushed to the DataNode, and not closed.
            FSDataOutputStream running = files.create(new Path("/running/filler-0000.inprogress"));
            running.write(Files.readAllBytes(new File("logs/filler-0000").toPath()));
            running.hflush();

            Files.createFile(new File("ready").toPath());
            Thread.sleep(Long.MAX_VALUE);
        }
    }
}

import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.apache.hadoop.hive.ql.hooks.ExecuteWithHookContext;
import org.apache.hadoop.hive.ql.hooks.HookContext;
import org.apache.hadoop.hive.ql.hooks.LineageLogger;

/**
 * Runs the steps that record.py writes to standard input, on a HiveServer2 inside this JVM. A step is a line of
 * tab-separated fields: an action, a statement, and the file for the result.
 */
public final class Recorder {
  private static final String EMBEDDED = "jdbc:hive2://";
  private static final String STOPPED = "stopped before running";

  private Recorder() {}

  public static void main(String[] args) throws Exception {
    Class.forName("org.apache.hive.jdbc.HiveDriver");
    int failures = 0;
    try (Connection connection = DriverManager.getConnection(EMBEDDED, "etl", "");
        Statement hive = connection.createStatement();
        BufferedReader steps = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))) {
      for (String line = steps.readLine(); line != null; line = steps.readLine()) {
        String[] step = line.split("\t");
        try {
          perform(hive, step);
        } catch (SQLException error) {
          System.out.println("FAILED " + line + "\n  " + error.getMessage());
          failures++;
        }
      }
    }
    // The metastore's threads would keep the JVM alive.
    System.exit(failures == 0 ? 0 : 1);
  }

  private static void perform(Statement hive, String[] step) throws Exception {
    switch (step[0]) {
      case "run":
        hive.execute(step[1]);
        break;
      case "rows":
        save(step[2], rows(hive, step[1]));
        break;
      case "lineage":
        compileOnly(hive, step[1], step[2]);
        break;
      default:
        save(step[2], beeline(step[0], step[1]));
    }
  }

  private static String rows(Statement hive, String sql) throws SQLException {
    StringBuilder text = new StringBuilder();
    try (ResultSet rows = hive.executeQuery(sql)) {
      while (rows.next()) {
        text.append(rows.getString(1)).append('\n');
      }
    }
    return text.toString();
  }

  /** What a user sees on the terminal, with Beeline's `format` as its output format. */
  private static String beeline(String format, String script) throws Exception {
    ByteArrayOutputStream screen = new ByteArrayOutputStream();
    PrintStream terminal = new PrintStream(screen, true, "UTF-8");
    // Looked up by name, since only some releases are recorded with Beeline.
    Class<?> type = Class.forName("org.apache.hive.beeline.BeeLine");
    Object beeline = type.getConstructor().newInstance();
    type.getMethod("setOutputStream", PrintStream.class).invoke(beeline, terminal);
    type.getMethod("setErrorStream", PrintStream.class).invoke(beeline, terminal);
    String[] arguments = {"-u", EMBEDDED, "-n", "etl", "--outputformat=" + format, "-e", script};
    type.getMethod("begin", String[].class, InputStream.class).invoke(beeline, arguments, null);
    return screen.toString("UTF-8");
  }

  private static void compileOnly(Statement hive, String sql, String file) throws SQLException {
    hive.execute("SET hive.exec.post.hooks=" + LineageLogger.class.getName());
    hive.execute("SET hive.exec.pre.hooks=" + LogAndStop.class.getName());
    try {
      hive.execute(sql);
    } catch (SQLException error) {
      if (!String.valueOf(error.getMessage()).contains(STOPPED)) {
        throw error;
      }
    } finally {
      hive.execute("SET hive.exec.pre.hooks=");
      hive.execute("SET hive.exec.post.hooks=");
    }
    System.out.println("LOGGED " + file);
  }

  private static void save(String file, String text) throws Exception {
    Files.write(Paths.get(file), text.getBytes(StandardCharsets.UTF_8));
  }

  /** Has Hive's LineageLogger log a compiled statement, and stops it there, as there is no cluster to run it. */
  public static final class LogAndStop implements ExecuteWithHookContext {
    @Override
    public void run(HookContext context) throws Exception {
      new LineageLogger().run(context);
      throw new InterruptedException(STOPPED);
    }
  }
}

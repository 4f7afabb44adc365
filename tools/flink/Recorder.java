import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.jobgraph.jsonplan.JsonPlanGenerator;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/**
 * Plans the query.sql of each case folder, or else the program of that name, and writes its plans there. No job runs.
 *
 * <p>Usage: {@code Recorder SCHEMA CASE...}
 */
public final class Recorder {
    private static final Pattern SET = Pattern.compile("SET '(.+)' = '(.*)'");
    private static final String EXEC_HEADING = "== Optimized Execution Plan ==";

    private Recorder() {}

    public static void main(String[] args) throws IOException {
        List<String> schema = statements(Path.of(args[0]));
        for (int i = 1; i < args.length; i++) {
            Path folder = Path.of(args[i]);
            if (Files.exists(folder.resolve("query.sql"))) {
                record(schema, folder);
            } else {
                recordProgram(schema, folder);
            }
        }
    }

    private static void recordProgram(List<String> schema, Path folder) {
        StreamExecutionEnvironment environment = new CapturingEnvironment(new Configuration());
        if (folder.endsWith("mixed")) {
            StreamTableEnvironment tables = StreamTableEnvironment.create(environment);
            schema.forEach(tables::executeSql);
            Programs.mixed(tables);
        } else {
            Programs.dataStream(environment);
        }
        StreamGraph graph = environment.getStreamGraph();
        write(folder, "plan.stream.json", graph::getStreamingPlanAsJSON);
        write(folder, "plan.job.json", () -> restBody(graph));
    }

    private static void record(List<String> schema, Path folder) throws IOException {
        List<String> script = statements(folder.resolve("query.sql"));
        String statement = script.remove(script.size() - 1);
        Configuration settings = new Configuration();
        for (String line : script) {
            Matcher set = SET.matcher(line);
            if (!set.matches()) {
                throw new IllegalArgumentException(folder + ": only SET may precede the statement");
            }
            settings.setString(set.group(1), set.group(2));
        }
        CapturingEnvironment environment = new CapturingEnvironment(settings);
        StreamTableEnvironment tables = StreamTableEnvironment.create(
                environment, EnvironmentSettings.newInstance().withConfiguration(settings).build());
        // Batch mode refuses even to declare a view of an unbounded table.
        boolean batch = "batch".equals(settings.toMap().get("execution.runtime-mode"));
        schema.stream().filter(ddl -> !(batch && ddl.startsWith("CREATE VIEW"))).forEach(tables::executeSql);

        String explained = statement.replaceFirst("^EXECUTE ", "");
        String explain = write(folder, "plan.explain.txt", () ->
                (String) tables.executeSql("EXPLAIN " + explained).collect().next().getField(0));
        if (explain == null) {
            return;
        }
        write(folder, "plan.exec.txt", () -> explain.substring(explain.indexOf(EXEC_HEADING)));
        write(folder, "plan.compiled.json", () -> compiled(tables, explained));
        if (write(folder, "plan.stream.json", () -> environment.graphOf(tables, statement).getStreamingPlanAsJSON())
                != null) {
            write(folder, "plan.job.json", () -> restBody(environment.captured));
        }
    }

    private static String compiled(StreamTableEnvironment tables, String statement) throws IOException {
        Path folder = Files.createTempDirectory("compiled");
        Path file = folder.resolve("plan.json");
        try {
            tables.executeSql("COMPILE PLAN '" + file + "' FOR " + statement);
            return Files.readString(file);
        } finally {
            Files.deleteIfExists(file);
            Files.delete(folder);
        }
    }

    /** The body of {@code GET /jobs/:id/plan}. The generator returns text before Flink 2.1, and a bean since. */
    private static String restBody(StreamGraph graph) throws IOException {
        Object plan = JsonPlanGenerator.generatePlan(graph.getJobGraph());
        return "{\"plan\":" + (plan instanceof String ? plan : new ObjectMapper().writeValueAsString(plan)) + "}";
    }

    /** Writes one form and returns it, or says why this Flink does not give it and returns null. */
    private static String write(Path folder, String file, Callable<String> form) {
        try {
            String text = form.call();
            Files.writeString(folder.resolve(file), text.stripTrailing() + "\n");
            return text;
        } catch (Exception | AssertionError refusal) {
            Throwable cause = refusal;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            String reason = cause.toString().lines().findFirst().orElse("");
            System.err.println(folder.getFileName() + ": no " + file + ": " + reason);
            return null;
        }
    }

    /** Splits at a semicolon that ends a line, except inside a statement set, whose inserts are indented. */
    static List<String> statements(Path script) throws IOException {
        String text = Files.readString(script).replaceAll("(?m)^--.*\n", "");
        List<String> statements = new ArrayList<>();
        for (String statement : text.split(";\n(?! |END)")) {
            if (!statement.isBlank()) {
                statements.add(statement.strip());
            }
        }
        return statements;
    }

    /** Keeps the graph that would be submitted, and stops there. */
    @SuppressWarnings("try") // The inherited close() may throw InterruptedException.
    private static final class CapturingEnvironment extends StreamExecutionEnvironment {
        private StreamGraph captured;

        CapturingEnvironment(Configuration settings) {
            super(settings);
        }

        StreamGraph graphOf(StreamTableEnvironment tables, String statement) {
            try {
                tables.executeSql(statement);
            } catch (RuntimeException stopped) {
                if (captured == null) {
                    throw stopped;
                }
            }
            return captured;
        }

        @Override
        public JobClient executeAsync(StreamGraph graph) {
            captured = graph;
            throw new UnsupportedOperationException("the recorder runs no job");
        }
    }
}

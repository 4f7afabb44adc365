import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;

/** The jobs that are code, not SQL. */
final class Programs {
    private Programs() {}

    /** Has no tables at all. */
    static void dataStream(StreamExecutionEnvironment environment) {
        DataStream<Long> ticks = environment.fromSequence(1, 9).name("Meter ticks");
        ticks.filter(tick -> tick % 2 == 0).keyBy(tick -> tick % 3).reduce(Long::sum).print().name("Totals");
        ticks.map(tick -> -tick).print().name("Refunds");
    }

    /** Takes a table through code and writes it to another. */
    static void mixed(StreamTableEnvironment tables) {
        DataStream<Row> rows = tables.toDataStream(tables.sqlQuery("SELECT id, name FROM shop.customers"))
                .map(row -> Row.of(row.getField(0), "hidden"))
                .returns(Types.ROW(Types.LONG, Types.STRING));
        tables.createTemporaryView("masked", rows);
        tables.createStatementSet()
                .addInsertSql("INSERT INTO report.pairs SELECT f0, UPPER(f1) FROM masked")
                .attachAsDataStream();
    }
}

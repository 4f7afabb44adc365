import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.FunctionHint;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.functions.TableFunction;
import org.apache.flink.types.Row;

/** The user-defined functions that samples/flink/schema.sql declares. */
public final class Functions {
    private Functions() {}

    /** Names the map cell that holds a point. */
    public static final class GridCell extends ScalarFunction {
        private static final long serialVersionUID = 1L;

        public String eval(Double latitude, Double longitude) {
            return Math.round(latitude * 100) + "/" + Math.round(longitude * 100);
        }
    }

    /** Splits {@code a>b>c} into numbered stops. */
    @FunctionHint(output = @DataTypeHint("ROW<stop STRING, seq INT>"))
    public static final class RouteStops extends TableFunction<Row> {
        private static final long serialVersionUID = 1L;

        public void eval(String route) {
            String[] stops = route.split(">");
            for (int i = 0; i < stops.length; i++) {
                collect(Row.of(stops[i], i));
            }
        }
    }
}

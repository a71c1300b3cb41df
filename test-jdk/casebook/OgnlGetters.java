import ognl.Ognl;

/** Evaluates the conditions of a dynamic SQL statement on its parameter, as MyBatis does. */
public final class OgnlGetters {
    public static void main(String[] args) throws Exception {
        Object condition = Ognl.parseExpression("name != null and city != null and limit > 0");
        Load.run(() -> Load.expect(true, Ognl.getValue(condition, new Search())));
    }

    public static final class Search {
        public String getName() {
            return "shop";
        }

        public String getCity() {
            return "Linz";
        }

        public int getLimit() {
            return 10;
        }
    }
}

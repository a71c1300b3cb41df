import io.sentry.TransactionContext;

/** Gives each request the ids of a trace and of a span. Sentry is never started, so nothing is sent. */
public final class SentryIds {
    public static void main(String[] args) throws Exception {
        Load.run(() -> {
            TransactionContext context = new TransactionContext("GET /orders", "http.server");
            Load.expect(49, (context.getTraceId() + "-" + context.getSpanId()).length());
        });
    }
}

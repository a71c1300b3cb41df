package bench.workloads;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.encoder.PatternLayoutEncoder;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.FileAppender;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.LoggerFactory;

/** Threads that do nothing but log through one synchronous Logback appender, which flushes each line. */
final class Logging implements Workload {
    private final Logger logger;

    Logging() {
        LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
        context.reset();
        PatternLayoutEncoder encoder = new PatternLayoutEncoder();
        encoder.setContext(context);
        encoder.setPattern("%date [%thread] %-5level %logger{20} - %message%n");
        encoder.start();
        FileAppender<ILoggingEvent> appender = new FileAppender<>();
        appender.setContext(context);
        // A disk would add its own noise.
        appender.setFile("/dev/null");
        appender.setEncoder(encoder);
        appender.start();
        logger = context.getLogger("shop.orders.Checkout");
        logger.addAppender(appender);
    }

    @Override
    public void work(Runnable done) {
        for (long order = 0; ; order++) {
            logger.info(
                    "order {} paid, {} cents",
                    order,
                    ThreadLocalRandom.current().nextInt(100_000));
            done.run();
        }
    }
}

/**
 * Controls the JVM's event tracing, and delivers its events to the traced program itself.
 *
 * <p>Start with {@link sun.evtracing.EventTracing} and {@link sun.evtracing.EventStream}.
 */
module jdk.evtracing {
    exports sun.evtracing;
}

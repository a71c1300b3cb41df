/**
 * Event tracing from inside the traced JVM, which must run with {@code -XX:+EnableEventTracing} or the agent. Only
 * {@link sun.evtracing.TraceFile}, which reads a trace, needs neither.
 *
 * <p>{@link sun.evtracing.EventTracing} starts, stops and dumps recordings. With
 * {@code consumer=java}, an {@link sun.evtracing.EventStream} delivers the events as records.
 * {@link sun.evtracing.TraceReaderThread}, {@link sun.evtracing.TraceBufferQueue} and
 * {@link sun.evtracing.TraceBuffer} are the layer beneath it, and an {@link sun.evtracing.EventDecoder} reads those.
 */
package sun.evtracing;

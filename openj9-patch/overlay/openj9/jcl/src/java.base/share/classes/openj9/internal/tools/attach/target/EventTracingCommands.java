/*[INCLUDE-IF JAVA_SPEC_VERSION >= 21]*/
/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

package openj9.internal.tools.attach.target;

import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.function.Function;

/** The event tracer's commands for {@code jcmd}. It uses no lambda, since every JVM runs this as it starts. */
final class EventTracingCommands implements Function<String, DiagnosticProperties> {
	/** In the order of the bridge's {@code Command}. */
	private static final String[][] COMMANDS = {
		{"start", " [KEY=VALUE ...]", "Start recording. The keys override those of EventTracingConfiguration."},
		{"dump", " [file=NAME]", "Write the recording so far to a file, and go on recording."},
		{"stop", "", "Stop recording, and complete the trace."},
		{"status", "", "Print what is being recorded, and the tracer's statistics."},
	};

	private final int number;

	private EventTracingCommands(int number) {
		this.number = number;
	}

	static void addTo(Map<String, Function<String, DiagnosticProperties>> commands, Map<String, String> help) {
		for (int i = 0; i < COMMANDS.length; i++) {
			String name = "EventTracing.".concat(COMMANDS[i][0]);
			commands.put(name, new EventTracingCommands(i));
			help.put(name, String.join("", COMMANDS[i][2], "%n Format: ", name, COMMANDS[i][1], "%n"));
		}
	}

	/** {@code jcmd} joins the command and its arguments with commas, as the settings are joined. */
	@Override
	public DiagnosticProperties apply(String line) {
		String settings = line.indexOf(',') < 0 ? "" : line.substring(line.indexOf(',') + 1);
		byte[] answer = run(number, settings.getBytes(StandardCharsets.UTF_8));
		return DiagnosticProperties.makeStringResult(new String(answer, StandardCharsets.UTF_8).stripTrailing());
	}

	private static native byte[] run(int command, byte[] settings);
}

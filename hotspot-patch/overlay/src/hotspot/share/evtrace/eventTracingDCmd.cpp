/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#include "classfile/vmSymbols.hpp"
#include "evtrace/eventTracingBridge.hpp"
#include "evtrace/eventTracingDCmd.hpp"
#include "runtime/interfaceSupport.inline.hpp"
#include "services/diagnosticArgument.hpp"
#include "services/diagnosticFramework.hpp"

using evtrace::Command;

// The runtime parses the arguments, so that they mean the same as in EventTracingConfiguration.
class EventTracingDCmd : public DCmd {
  const Command _command;
  const char* const _syntax;
  evtrace::Bytes _arguments;

 public:
  EventTracingDCmd(outputStream* output, bool heap, Command command, const char* syntax) :
    DCmd(output, heap), _command(command), _syntax(syntax) {}

  static const char* impact() { return "Low"; }

  void print_help(const char* name) const override {
    output()->print_cr("Syntax: %s%s", name, _syntax);
  }

  void parse(CmdLine* line, char delim, TRAPS) override {
    _arguments = evtrace::bytes_of(line->args_addr(), line->args_len());
  }

  void execute(DCmdSource source, TRAPS) override {
    if (!EnableEventTracing) {
      THROW_MSG(vmSymbols::java_lang_IllegalStateException(),
                "this JVM was started without -XX:+EnableEventTracing; to trace only on demand, "
                "add that and -XX:EventTracingConfiguration=start=manual");
    }
    evtrace::Text text;
    evtrace::Reply reply;
    {
      HandleMark hm(THREAD);
      ThreadToNativeFromVM ttn(THREAD);
      reply = evtrace::command(_command, _arguments, text.room());
    }
    if (!reply.ok) {
      THROW_MSG(vmSymbols::java_lang_IllegalArgumentException(), text.of(reply));
    }
    output()->print_raw(text.of(reply));
  }
};

#define EVENT_TRACING_DCMDS(f)                                                                    \
  f(Start,  "start",  " [KEY=VALUE ...]",                                                         \
    "Start recording. The keys are file, events, consumer, precision, stackdepth, memory, "       \
    "maxsize, alloc-interval and method-interval; they override EventTracingConfiguration.")      \
  f(Dump,   "dump",   " [file=NAME]", "Write the recording so far to a file, and go on recording.") \
  f(Stop,   "stop",   "", "Stop recording, and complete the trace.")                              \
  f(Status, "status", "", "Print what is being recorded, and the tracer's statistics.")

#define DEFINE_DCMD(command, verb, syntax, help)                                                  \
  class EventTracing##command##DCmd : public EventTracingDCmd {                                   \
   public:                                                                                        \
    EventTracing##command##DCmd(outputStream* output, bool heap) :                                \
      EventTracingDCmd(output, heap, Command::command, syntax) {}                                 \
    static const char* name() { return "EventTracing." verb; }                                    \
    static const char* description() { return help; }                                             \
  };
EVENT_TRACING_DCMDS(DEFINE_DCMD)
#undef DEFINE_DCMD

void EventTracingDCmds::register_all() {
  // The MBean offers only commands that declare their arguments.
  const uint32_t sources = DCmd_Source_Internal | DCmd_Source_AttachAPI;
#define REGISTER_DCMD(command, verb, syntax, help) \
  DCmdFactory::register_DCmdFactory(new DCmdFactoryImpl<EventTracing##command##DCmd>(sources, true, false));
  EVENT_TRACING_DCMDS(REGISTER_DCMD)
#undef REGISTER_DCMD
}

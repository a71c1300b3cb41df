# Copyright (c) 2026, the evtrace authors.
# SPDX-License-Identifier: MIT

if(NOT (OMR_OS_LINUX AND OMR_ARCH_X86 AND OMR_ENV_DATA64 AND JAVA_SPEC_VERSION EQUAL 21))
	message(FATAL_ERROR "Event tracing needs Java 21 on Linux x86-64")
endif()

target_sources(j9vm PRIVATE
	evtrace/Allocations.cpp
	evtrace/ClassInitialization.cpp
	evtrace/Compilations.cpp
	evtrace/Lifecycle.cpp
	evtrace/Monitors.cpp
	evtrace/Natives.cpp
	evtrace/Object.cpp
	evtrace/Parks.cpp
	evtrace/Pauses.cpp
	evtrace/Program.cpp
	evtrace/Sampler.cpp
	evtrace/Sleepers.cpp
	evtrace/Subject.cpp
	evtrace/Thread.cpp
	evtrace/World.cpp
)

# The runtime's ticker outlives the VM, so its code must never be unmapped.
target_link_libraries(j9vm PRIVATE
	${CMAKE_CURRENT_LIST_DIR}/bridge/libevtrace_bridge.a
	${CMAKE_DL_LIBS}
	-Wl,--gc-sections
	-Wl,-z,nodelete
)

/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

#if !defined(EVTRACE_OBJECT_HPP_)
#define EVTRACE_OBJECT_HPP_

#include "Bridge.hpp"

namespace evtrace {

/* A Java object, as the runtime is shown it. It must not live across a release of VM access. */
class Object
{
public:
	j9object_t object;
	/* The class under which it is reported, if not its own. */
	J9Class *reportedAs;

	explicit Object(j9object_t object, J9Class *reportedAs = NULL) : object(object), reportedAs(reportedAs) {}
};

} /* namespace evtrace */

#endif /* !defined(EVTRACE_OBJECT_HPP_) */

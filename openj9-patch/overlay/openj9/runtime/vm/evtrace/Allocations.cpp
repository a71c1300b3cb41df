/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

/* Samples allocations, by ending each of a thread's two TLHs where its next sample is due.
 *
 * The VM's own sampler has a fixed stride, misses large objects, and serves one user. Here the distances are
 * the runtime's. They are exponential, so one that is lost with its TLH can be drawn again without bias.
 */

#include "Sources.hpp"
#include "Subject.hpp"
#include "Thread.hpp"

namespace evtrace {

/* One TLH, and the distance to its next sample. */
class Heap
{
	U_8 *&_alloc;
	U_8 *&_top;
	/* Null unless the top has been lowered, by anyone. */
	U_8 *&_realTop;
	EvtraceThread::Countdown &_countdown;

public:
	Heap(J9VMThread *thread, UDATA nonZero)
		: _alloc(nonZero ? thread->nonZeroHeapAlloc : thread->heapAlloc)
		, _top(nonZero ? thread->nonZeroHeapTop : thread->heapTop)
		, _realTop((nonZero ? thread->nonZeroAllocateThreadLocalHeap : thread->allocateThreadLocalHeap).realHeapTop)
		, _countdown(thread->evtraceThread->countdowns[nonZero])
	{}

	/* Lets inline allocation go on for so many bytes. */
	void
	limit(UDATA bytes)
	{
		_countdown.from = _alloc;
		if (bytes < (UDATA)(_top - _alloc)) {
			_realTop = (NULL == _realTop) ? _top : _realTop;
			_countdown.oldTop = _top;
			_countdown.newTop = _top = _alloc + bytes;
		}
	}

	/* Undoes that, and counts what has been allocated since. */
	void
	restore()
	{
		if ((NULL != _countdown.newTop) && (_top == _countdown.newTop) && (NULL != _realTop)) {
			_top = _countdown.oldTop;
			_realTop = (_realTop == _top) ? NULL : _realTop;
		}
		if (NULL != _countdown.from) {
			const UDATA used = (UDATA)_alloc - (UDATA)_countdown.from;
			_countdown.isDrawn = _countdown.isDrawn && (used <= _countdown.left);
			_countdown.left -= used;
		}
		_countdown.from = _countdown.newTop = NULL;
	}
};

static UDATA &
bytesLeft(J9VMThread *currentThread, UDATA nonZero)
{
	EvtraceThread::Countdown &countdown = currentThread->evtraceThread->countdowns[nonZero];
	if (!countdown.isDrawn) {
		countdown.left = recorder(currentThread).bytes_until_sample();
		countdown.isDrawn = true;
	}
	return countdown.left;
}

/* A function that fails for want of a frame is followed by one that knows nothing of the second TLH.
 * So the choice of countdown stands until there is an object.
 */
void
beginAllocation(J9VMThread *currentThread, BOOLEAN nonZeroTLH)
{
	EvtraceThread *state = currentThread->evtraceThread;
	state->currentCountdown |= nonZeroTLH ? 1 : 0;
	state->allocationDepth += 1;
	Heap(currentThread, 0).restore();
	Heap(currentThread, 1).restore();
}

BOOLEAN
isSample(J9VMThread *currentThread, UDATA size)
{
	return recordsAllocations() && (size > bytesLeft(currentThread, currentThread->evtraceThread->currentCountdown));
}

void
allocated(J9VMThread *currentThread, j9object_t object, UDATA size, BOOLEAN inTLH)
{
	EvtraceThread *state = currentThread->evtraceThread;
	EvtraceThread::Countdown &countdown = state->countdowns[state->currentCountdown];
	if (isSample(currentThread, size)) {
		countdown.isDrawn = false;
		/* An array whose elements are off the heap has only its header in the TLH. */
		const U_8 *end = (U_8 *)object + size;
		const bool isWhole = (end == currentThread->heapAlloc) || (end == currentThread->nonZeroHeapAlloc);
		recorder(currentThread).sample_allocation(Subject(currentThread), Object(object), size, inTLH && isWhole);
	} else {
		countdown.left -= size;
	}
	state->currentCountdown = 0;
}

void
endAllocation(J9VMThread *currentThread)
{
	if ((0 == --currentThread->evtraceThread->allocationDepth) && recordsAllocations()) {
		Heap(currentThread, 0).limit(bytesLeft(currentThread, 0));
		Heap(currentThread, 1).limit(bytesLeft(currentThread, 1));
	}
}

void
restartAllocationSampling(J9VMThread *thread)
{
	for (UDATA nonZero = 0; nonZero < 2; nonZero++) {
		/* A thread that waits for a collection within an allocation may be about to replace its TLH. */
		if (0 == thread->evtraceThread->allocationDepth) {
			Heap(thread, nonZero).restore();
			Heap(thread, nonZero).limit(0);
		}
		thread->evtraceThread->countdowns[nonZero].isDrawn = false;
	}
}

} /* namespace evtrace */

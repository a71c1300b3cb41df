/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

/* Classes and code, from which the runtime reads the names of locks. Nothing here resolves a constant or releases
 * VM access. A class handle is a J9Class*, and a method's a J9Method*.
 */

#include <algorithm>

#include "Bridge.hpp"
#include "bcnames.h"
#include "cfreader.h"
#include "pcstack.h"
#include "util_api.h"

namespace evtrace {

Declaration
class_declaration(const Subject &, size_t handle)
{
	J9Class *clazz = (J9Class *)handle;
	const UDATA depth = J9CLASS_DEPTH(clazz);
	Declaration declaration{};
	declaration.name = bytesOf(J9ROMCLASS_CLASSNAME(clazz->romClass));
	declaration.flags = (U_16)clazz->romClass->modifiers;
	declaration.class_handle = (0 == depth) ? 0 : (size_t)clazz->superclasses[depth - 1];
	return declaration;
}

/* An interface's table lists the interface too. */
size_t
class_interface(size_t handle, size_t index)
{
	for (J9ITable *table = (J9ITable *)((J9Class *)handle)->iTable; NULL != table; table = table->next) {
		if (((size_t)table->interfaceClass != handle) && (0 == index--)) {
			return (size_t)table->interfaceClass;
		}
	}
	return 0;
}

size_t
class_method(size_t handle, size_t index)
{
	J9Class *clazz = (J9Class *)handle;
	return (index < clazz->romClass->romMethodCount) ? (size_t)&clazz->ramMethods[index] : 0;
}

static bool
isSpelled(const J9UTF8 *symbol, Bytes text)
{
	return J9UTF8_DATA_EQUALS(J9UTF8_DATA(symbol), J9UTF8_LENGTH(symbol), text.data(), text.size());
}

bool
class_field(size_t handle, Bytes name, Bytes descriptor, U_16 &flags)
{
	J9ROMFieldWalkState walk;
	for (J9ROMFieldShape *field = romFieldsStartDo(((J9Class *)handle)->romClass, &walk); NULL != field; field = romFieldsNextDo(&walk)) {
		if (isSpelled(J9ROMFIELDSHAPE_NAME(field), name) && isSpelled(J9ROMFIELDSHAPE_SIGNATURE(field), descriptor)) {
			flags = (U_16)field->modifiers;
			return true;
		}
	}
	return false;
}

/* A class's subclasses follow it in a ring of all classes. An interface does not know what implements it. */
size_t
class_subtypes(size_t handle, rust::Slice<size_t> subtypes)
{
	J9Class *top = J9_CURRENT_CLASS((J9Class *)handle);
	const size_t unknown = subtypes.size() + 1;
	if (J9ROMCLASS_IS_INTERFACE(top->romClass)) {
		return unknown;
	}
	size_t count = 0;
	for (J9Class *below = top->subclassTraversalLink; J9CLASS_DEPTH(below) > J9CLASS_DEPTH(top); below = below->subclassTraversalLink) {
		if (count == subtypes.size()) {
			return unknown;
		}
		subtypes.data()[count++] = (size_t)below;
	}
	return count;
}

Declaration
method_declaration(const Subject &, size_t handle)
{
	J9Method *method = (J9Method *)handle;
	J9ROMMethod *romMethod = J9_ROM_METHOD_FROM_RAM_METHOD(method);
	Declaration declaration{};
	declaration.name = bytesOf(J9ROMMETHOD_NAME(romMethod));
	declaration.descriptor = bytesOf(J9ROMMETHOD_SIGNATURE(romMethod));
	declaration.flags = (U_16)romMethod->modifiers;
	declaration.class_handle = (size_t)J9_CLASS_FROM_METHOD(method);
	const bool hasOriginal = (NULL != getOriginalROMMethodUnchecked(method));
	if (hasOriginal && J9_ARE_NO_BITS_SET(romMethod->modifiers, J9AccNative | J9AccAbstract)) {
		declaration.code_bytes = J9_BYTECODE_SIZE_FROM_ROM_METHOD(romMethod);
	}
	return declaration;
}

/* Without a debugger's breakpoints. */
static const U_8 *
codeOf(size_t method)
{
	return J9_BYTECODE_START_FROM_ROM_METHOD(getOriginalROMMethodUnchecked((J9Method *)method));
}

/* Turns the words of a switch round, and gives its length. */
static size_t
restoreSwitch(U_8 *code, size_t at)
{
	I_32 *words = (I_32 *)(code + (at | 3) + 1);
	const size_t count = (JBtableswitch == code[at]) ? 4 + (size_t)((I_64)words[2] - words[1]) : 2 + 2 * (size_t)words[1];
	std::transform(words, words + count, words, [](I_32 word) { return (I_32)__builtin_bswap32(word); });
	return (U_8 *)(words + count) - (code + at);
}

/* The VM keeps each instruction at its offset, and pads those that it shortens with nops. Its operands are little-endian. */
static size_t
restore(U_8 *code, size_t at)
{
	U_8 *instruction = code + at;
	const U_8 opcode = instruction[0];
	const size_t length = OMR_MAX(J9JavaInstructionSizeAndBranchActionTable[opcode] & 7, 1);
	auto widen = [&](U_8 plain) {
		const U_8 wide[] = {CFR_BC_wide, plain, instruction[2], instruction[1]};
		memcpy(instruction, wide, sizeof(wide));
		return (JBiinc == plain) ? 6 : 4;
	};
	switch (opcode) {
	case JBtableswitch:
	case JBlookupswitch:
		return restoreSwitch(code, at);
	case JBifeq ... JBgoto:
	case JBifnull ... JBgotow:
		std::reverse(instruction + 1, instruction + length);
		break;
	case JBiloadw ... JBaloadw:
		return widen(opcode - JBiloadw + JBiload);
	case JBistorew ... JBastorew:
		return widen(opcode - JBistorew + JBistore);
	case JBiincw:
		return widen(JBiinc);
	case JBinvokeinterface2:
		instruction[0] = CFR_BC_invokeinterface;
		return 5;
	case JBinvokedynamic:
		return 5;
	case JBinvokehandle:
	case JBinvokehandlegeneric:
		instruction[0] = CFR_BC_invokevirtual;
		break;
	case JBinvokestaticsplit:
		instruction[0] = CFR_BC_invokestatic;
		break;
	case JBinvokespecialsplit:
		instruction[0] = CFR_BC_invokespecial;
		break;
	case JBaload0getfield:
		instruction[0] = CFR_BC_aload_0;
		return 1;
	case JBnewdup:
		instruction[0] = CFR_BC_new;
		return 3;
	case JBldc2dw:
		instruction[0] = CFR_BC_ldc2_w;
		break;
	}
	return length;
}

static bool
isReturn(U_8 opcode)
{
	return ((JBreturn0 <= opcode) && (opcode <= JBsyncReturn2)) || ((JBreturnC <= opcode) && (opcode <= JBreturnZ))
		|| (JBreturnFromConstructor == opcode) || (JBgenericReturn == opcode);
}

/* Only a reference that is returned is of interest, so any other return becomes a plain one. */
void
method_code(size_t handle, rust::Slice<U_8> code)
{
	const J9UTF8 *descriptor = J9ROMMETHOD_SIGNATURE(J9_ROM_METHOD_FROM_RAM_METHOD((J9Method *)handle));
	const U_8 *end = J9UTF8_DATA(descriptor) + J9UTF8_LENGTH(descriptor);
	const U_8 ownReturn = ((';' == end[-1]) || ('[' == end[-2])) ? CFR_BC_areturn : CFR_BC_return;
	memcpy(code.data(), codeOf(handle), code.size());
	for (size_t at = 0; at < code.size();) {
		if (isReturn(code.data()[at])) {
			code.data()[at++] = ownReturn;
		} else {
			at += restore(code.data(), at);
		}
	}
}

Declaration
method_reference(const Subject &, size_t handle, size_t offset)
{
	J9ConstantPool *pool = J9_CP_FROM_METHOD((J9Method *)handle);
	J9ROMClass *romClass = J9_CLASS_FROM_CP(pool)->romClass;
	const U_8 *instruction = codeOf(handle) + offset;
	instruction += (JBinvokeinterface2 == instruction[0]) ? 2 : 0;
	U_16 index = instruction[1] | (instruction[2] << 8);
	Declaration declaration{};
	J9ROMNameAndSignature *member = NULL;
	if (JBinvokedynamic == instruction[0]) {
		member = SRP_PTR_GET((J9SRP *)J9ROMCLASS_CALLSITEDATA(romClass) + index, J9ROMNameAndSignature *);
	} else {
		if (JBinvokestaticsplit == instruction[0]) {
			index = J9ROMCLASS_STATICSPLITMETHODREFINDEXES(romClass)[index];
		} else if (JBinvokespecialsplit == instruction[0]) {
			index = J9ROMCLASS_SPECIALSPLITMETHODREFINDEXES(romClass)[index];
		}
		/* A reference to a method has the layout of one to a field. */
		J9ROMFieldRef *reference = (J9ROMFieldRef *)&J9_ROM_CP_FROM_CP(pool)[index];
		J9Class *clazz = ((J9RAMClassRef *)pool)[reference->classRefCPIndex].value;
		member = J9ROMFIELDREF_NAMEANDSIGNATURE(reference);
		declaration.class_name = bytesOf(J9ROMCLASSREF_NAME((J9ROMClassRef *)&J9_ROM_CP_FROM_CP(pool)[reference->classRefCPIndex]));
		declaration.class_handle = ((NULL == clazz) || J9CLASS_IS_ARRAY(clazz)) ? 0 : (size_t)clazz;
	}
	declaration.name = bytesOf(J9ROMNAMEANDSIGNATURE_NAME(member));
	declaration.descriptor = bytesOf(J9ROMNAMEANDSIGNATURE_SIGNATURE(member));
	return declaration;
}

} /* namespace evtrace */

// SPDX-License-Identifier: MIT
//
// What a JVM provides to the Rust runtime. src/ffi.rs documents each function.

#ifndef EVTRACE_VM_H
#define EVTRACE_VM_H

#include <stddef.h>
#include <stdint.h>

// Declared by hand, so that a JVM needs no more of cxx than the generated header.
namespace rust {
inline namespace cxxbridge1 {
template <typename T> class Slice;
}
}

namespace evtrace {

// Defined by the JVM.
class Object;
class Subject;
class World;

// Defined by the generated header.
enum class Idle : uint8_t;
enum class Role : uint8_t;
enum class Source : uint8_t;
enum class Status : uint8_t;
struct Declaration;
struct Field;
struct Inspection;
struct OwnerQuery;
struct RawFrame;
struct Recorder;
struct SourceFrame;
struct Task;
struct Walk;
struct WantedOwner;

using Bytes = rust::Slice<const uint8_t>;

uint64_t subject_id(const Subject& subject);
bool subject_is_virtual(const Subject& subject);
uint64_t subject_name_version(const Subject& subject);
size_t subject_name(const Subject& subject, rust::Slice<uint8_t> name);
Walk subject_walk(const Subject& subject, rust::Slice<RawFrame> frames, size_t depth);
bool subject_resolve(const Subject& subject, RawFrame frame, int32_t& cursor, SourceFrame& source);
Idle subject_idle(const Subject& subject);
const Object* subject_blocker(const Subject& subject);

size_t object_address(const Object& object);
size_t object_class_name(const Object& object, rust::Slice<uint8_t> name);
size_t object_denoted_class(const Object& object, rust::Slice<uint8_t> name);
size_t object_weak(const Object& object);

Declaration class_declaration(const Subject& subject, size_t class_handle);
size_t class_interface(size_t class_handle, size_t index);
size_t class_method(size_t class_handle, size_t index);
bool class_field(size_t class_handle, Bytes name, Bytes descriptor, uint16_t& flags);
size_t class_subtypes(size_t class_handle, rust::Slice<size_t> subtypes);
Declaration method_declaration(const Subject& subject, size_t method);
void method_code(size_t method, rust::Slice<uint8_t> code);
Declaration method_reference(const Subject& subject, size_t method, size_t offset);

void world_find_owners(const World& world, rust::Slice<OwnerQuery> queries);
size_t world_thread_count(const World& world);
const Subject& world_thread(const World& world, size_t index);
size_t world_thread_object(const World& world, size_t index);
void world_meet(const World& world, size_t thread);
Status world_status(const World& world, size_t thread);
bool world_has_virtual_threads(const World& world);
size_t world_resolve(const World& world, size_t weak);
bool world_read(const World& world, size_t object, const Field& field, uint32_t index, int64_t& value);
void world_restart_allocation_sampling(const World& world);

Bytes vm_refusal(Source source);
bool vm_has_class(Bytes name);
uint64_t vm_heap_epoch();
uint32_t vm_collections_begun();
uint64_t vm_whole_heap_age();
void vm_add_polls_to_loops();
bool vm_polls_in_loops();
size_t vm_weak_address(size_t weak);
void vm_release_weak(size_t weak);
void vm_at_safepoint(Task& task);
bool vm_start_ticker();
void vm_request_samples(bool methods, rust::Slice<WantedOwner> owners, bool unnamed_owner);
uint64_t vm_current_thread_id();
Recorder* vm_current_recorder();
void vm_inspect(Inspection& inspection, size_t object);
bool vm_may_be_unnamed_owner();

} // namespace evtrace

#endif // EVTRACE_VM_H

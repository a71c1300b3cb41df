//! The few JNI functions that the agent calls, without the checks and allocations of the `jni` crate,
//! since some run in every hook. None of them leaves an exception pending.

use std::ffi::{CStr, c_void};
use std::marker::PhantomData;
use std::ptr::null_mut;

use evtrace_natives::sys::{self, JNIEnv, JNINativeMethod, jfieldID, jmethodID, jobject, jvalue};

/// The calling thread's interface. `'a` is the native call, in which its local references live.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Jni<'a>(*mut JNIEnv, PhantomData<&'a ()>);

/// A reference that is live for `'a`, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Ref<'a>(jobject, PhantomData<&'a ()>);

/// A global reference. It leaks unless it is given to [`Jni::release`].
pub(crate) struct Global(jobject);

/// A field of the type `T`, of a class that is never unloaded. It may be used only on that class's instances.
pub(crate) struct Field<T>(jfieldID, PhantomData<fn() -> T>);

/// A static method that takes one `Object` and returns a `T`, with its class.
pub(crate) struct Function<T>(Global, jmethodID, PhantomData<fn() -> T>);

/// A native method: its name, its descriptor, and a function of that type.
pub(crate) type Native = (&'static CStr, &'static CStr, *mut c_void);

// SAFETY: JNI lets any thread use a global reference.
unsafe impl Send for Global {}
// SAFETY: as above.
unsafe impl Sync for Global {}
// SAFETY: JNI lets any thread use a field's id.
unsafe impl<T> Send for Field<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Field<T> {}
// SAFETY: JNI lets any thread use a method's id.
unsafe impl<T> Send for Function<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Function<T> {}

macro_rules! call {
    ($jni:expr, $function:ident $(, $argument:expr)*) => {
        // SAFETY: a `Jni` is the calling thread's, a `Ref` is live, and a `Field` has the type that it
        // was looked up with. The callers pass null only where JNI allows it.
        unsafe { ((**$jni.0).v1_6.$function)($jni.0 $(, $argument)*) }
    };
}

impl Ref<'_> {
    pub const NULL: Self = Self(null_mut(), PhantomData);

    /// # Safety
    /// `object` must be null, or stay live for the lifetime that the caller chooses.
    pub unsafe fn from_raw(object: jobject) -> Self {
        Self(object, PhantomData)
    }

    pub fn raw(self) -> jobject {
        self.0
    }

    pub fn non_null(self) -> Option<Self> {
        (!self.0.is_null()).then_some(self)
    }
}

impl Global {
    pub fn get(&self) -> Ref<'_> {
        Ref(self.0, PhantomData)
    }
}

impl<'a> Jni<'a> {
    /// # Safety
    /// `env` must be the calling thread's.
    pub unsafe fn from_raw(env: *mut JNIEnv) -> Self {
        Self(env, PhantomData)
    }

    pub fn raw(self) -> *mut JNIEnv {
        self.0
    }

    /// `None` if there was an exception, which is cleared.
    fn succeeded(self) -> Option<()> {
        if call!(self, ExceptionCheck) {
            call!(self, ExceptionClear);
            return None;
        }
        Some(())
    }

    fn checked<T>(self, result: *mut T) -> Option<*mut T> {
        self.succeeded().and((!result.is_null()).then_some(result))
    }

    fn local(self, object: jobject) -> Option<Ref<'a>> {
        self.checked(object).map(|object| Ref(object, PhantomData))
    }

    /// Runs `work`, and frees the local references that it makes. `None` if there is no memory for them.
    pub fn in_frame<R>(self, references: usize, work: impl FnOnce(Jni) -> R) -> Option<R> {
        if call!(self, PushLocalFrame, references.min(1 << 15) as i32 + 16) != sys::JNI_OK {
            call!(self, ExceptionClear);
            return None;
        }
        let result = work(self);
        call!(self, PopLocalFrame, null_mut());
        Some(result)
    }

    /// Makes room for more local references in this frame.
    pub fn reserve(self, references: i32) -> Option<()> {
        call!(self, EnsureLocalCapacity, references);
        self.succeeded()
    }

    /// Loads and initialises a class of the JDK.
    pub fn find_class(self, name: &CStr) -> Option<Ref<'a>> {
        self.local(call!(self, FindClass, name.as_ptr()))
    }

    /// Defines a class in the boot loader. OpenJ9's `DefineClass` refuses the packages `java.*`, so `Unsafe` does it.
    pub fn define_class(self, bytes: &[u8]) -> Option<Ref<'a>> {
        let class = self.find_class(c"jdk/internal/misc/Unsafe")?;
        let instance = self.static_object(class, c"theUnsafe", c"Ljdk/internal/misc/Unsafe;")?;
        let descriptor =
            c"(Ljava/lang/String;[BIILjava/lang/ClassLoader;Ljava/security/ProtectionDomain;)Ljava/lang/Class;";
        let method = self.checked(call!(self, GetMethodID, class.0, c"defineClass".as_ptr(), descriptor.as_ptr()))?;
        let length = bytes.len() as i32;
        let array = self.local(call!(self, NewByteArray, length))?;
        call!(self, SetByteArrayRegion, array.0, 0, length, bytes.as_ptr().cast());
        self.succeeded()?;
        let (none, zero) = (jvalue { l: null_mut() }, jvalue { i: 0 });
        let arguments = [none, jvalue { l: array.0 }, zero, jvalue { i: length }, none, none];
        self.local(call!(self, CallObjectMethodA, instance.0, method, arguments.as_ptr()))
    }

    /// # Safety
    /// Each function must have the type that its descriptor gives a static native method.
    pub unsafe fn register(self, class: Ref, natives: &[Native]) -> Option<()> {
        let method = |&(name, signature, function): &Native| JNINativeMethod {
            name: name.as_ptr().cast_mut(),
            signature: signature.as_ptr().cast_mut(),
            fnPtr: function,
        };
        let methods: Vec<_> = natives.iter().map(method).collect();
        let status = call!(self, RegisterNatives, class.0, methods.as_ptr(), methods.len() as i32);
        self.succeeded().filter(|()| status == sys::JNI_OK)
    }

    /// Calls a `static boolean` method that takes a class.
    pub fn call_with_class(self, class: Ref, name: &CStr, argument: Ref) -> Option<bool> {
        let method =
            self.checked(call!(self, GetStaticMethodID, class.0, name.as_ptr(), c"(Ljava/lang/Class;)Z".as_ptr()))?;
        let result = call!(self, CallStaticBooleanMethodA, class.0, method, &jvalue { l: argument.0 });
        self.checked(method).map(|_| result)
    }

    /// Calls a `static boolean` method that takes nothing.
    pub fn call_static_flag(self, class: Ref, name: &CStr) -> Option<bool> {
        let method = self.checked(call!(self, GetStaticMethodID, class.0, name.as_ptr(), c"()Z".as_ptr()))?;
        let result = call!(self, CallStaticBooleanMethodA, class.0, method, null_mut());
        self.succeeded().map(|()| result)
    }

    /// # Safety
    /// The method must return nothing, and take these arguments.
    pub unsafe fn call_static(self, class: Ref, name: &CStr, descriptor: &CStr, arguments: &[Ref]) -> Option<()> {
        let method = self.checked(call!(self, GetStaticMethodID, class.0, name.as_ptr(), descriptor.as_ptr()))?;
        let arguments: Vec<_> = arguments.iter().map(|argument| jvalue { l: argument.0 }).collect();
        call!(self, CallStaticVoidMethodA, class.0, method, arguments.as_ptr());
        self.succeeded()
    }

    /// # Safety
    /// The method must take nothing, and return a reference. That may be null.
    pub unsafe fn call_getter(self, object: Ref, name: &CStr, descriptor: &CStr) -> Option<Ref<'a>> {
        // SAFETY: as the caller has promised.
        unsafe { self.call_on(object, name, descriptor, &[]) }
    }

    /// # Safety
    /// The method must take those arguments, and return a reference.
    unsafe fn call_on(self, object: Ref, name: &CStr, descriptor: &CStr, with: &[jvalue]) -> Option<Ref<'a>> {
        let method =
            self.checked(call!(self, GetMethodID, self.class_of(object).0, name.as_ptr(), descriptor.as_ptr()))?;
        let result = call!(self, CallObjectMethodA, object.0, method, with.as_ptr());
        self.succeeded().map(|()| Ref(result, PhantomData))
    }

    /// Has HotSpot link a class, as it does before it lists the public fields. That also loads their types.
    pub fn link(self, class: Ref) -> Option<()> {
        let (name, descriptor) = (c"getDeclaredFields0", c"(Z)[Ljava/lang/reflect/Field;");
        // SAFETY: the descriptor has one flag, and an array as the result.
        unsafe { self.call_on(class, name, descriptor, &[jvalue { z: true }]) }.map(drop)
    }

    /// A static method, of a class that is never unloaded, that takes one `Object`.
    pub fn function<T>(self, class: Ref, name: &CStr, descriptor: &CStr) -> Option<Function<T>> {
        let id = self.checked(call!(self, GetStaticMethodID, class.0, name.as_ptr(), descriptor.as_ptr()))?;
        Some(Function(self.keep(class)?, id, PhantomData))
    }

    pub fn call_for_int(self, function: &Function<i32>, argument: Ref) -> Option<i32> {
        let result = call!(self, CallStaticIntMethodA, function.0.0, function.1, &jvalue { l: argument.0 });
        self.succeeded().map(|()| result)
    }

    pub fn call_for_object(self, function: &Function<Global>, argument: Ref) -> Option<Ref<'a>> {
        self.local(call!(self, CallStaticObjectMethodA, function.0.0, function.1, &jvalue { l: argument.0 }))
    }

    /// `None` if it is null, or beyond the array's end.
    pub fn element(self, array: Ref, index: usize) -> Option<Ref<'a>> {
        let is_within = index < call!(self, GetArrayLength, array.0) as usize;
        is_within.then(|| self.local(call!(self, GetObjectArrayElement, array.0, index as i32)))?
    }

    pub fn set_element(self, array: Ref, index: usize, value: Ref) {
        call!(self, SetObjectArrayElement, array.0, index as i32, value.0);
        self.succeeded();
    }

    /// The objects in an array of them.
    pub fn elements(self, array: Ref<'a>) -> impl Iterator<Item = Ref<'a>> {
        let element = move |index| self.local(call!(self, GetObjectArrayElement, array.0, index));
        (0..call!(self, GetArrayLength, array.0)).filter_map(element)
    }

    /// The object in an array of them whose index is this one modulo the length.
    pub fn element_modulo(self, array: Ref, index: u32) -> Option<Ref<'a>> {
        let index = index.checked_rem(call!(self, GetArrayLength, array.0) as u32)?;
        self.local(call!(self, GetObjectArrayElement, array.0, index as i32))
    }

    /// An instance, of which no constructor has run.
    pub fn allocate(self, class: Ref) -> Option<Ref<'a>> {
        self.local(call!(self, AllocObject, class.0))
    }

    pub fn class_of(self, object: Ref) -> Ref<'a> {
        Ref(call!(self, GetObjectClass, object.0), PhantomData)
    }

    pub fn is_instance(self, object: Ref, class: Ref) -> bool {
        call!(self, IsInstanceOf, object.0, class.0)
    }

    pub fn superclass(self, class: Ref) -> Option<Ref<'a>> {
        Ref(call!(self, GetSuperclass, class.0), PhantomData).non_null()
    }

    pub fn is_subtype(self, class: Ref, of: Ref) -> bool {
        call!(self, IsAssignableFrom, class.0, of.0)
    }

    pub fn is_same(self, one: Ref, other: Ref) -> bool {
        call!(self, IsSameObject, one.0, other.0)
    }

    pub fn keep(self, object: Ref) -> Option<Global> {
        self.checked(call!(self, NewGlobalRef, object.0)).map(Global)
    }

    pub fn release(self, global: Global) {
        call!(self, DeleteGlobalRef, global.0);
    }

    /// A weak global reference, which is the same as null once its object has died.
    pub(super) fn keep_weakly(self, object: Ref) -> Option<Global> {
        self.checked(call!(self, NewWeakGlobalRef, object.0)).map(Global)
    }

    /// # Safety
    /// `weak` must come from [`Self::keep_weakly`], and must not be used again.
    pub(super) unsafe fn release_weak(self, weak: &Global) {
        call!(self, DeleteWeakGlobalRef, weak.0);
    }

    /// A local reference to the object of any reference, unless it has died.
    pub fn localise(self, object: Ref) -> Option<Ref<'a>> {
        Ref(call!(self, NewLocalRef, object.0), PhantomData).non_null()
    }

    /// The modified UTF-8 of a string.
    pub fn text(self, string: Ref) -> Vec<u8> {
        let mut bytes = vec![0u8; call!(self, GetStringUTFLength, string.0) as usize + 1];
        let length = call!(self, GetStringLength, string.0);
        call!(self, GetStringUTFRegion, string.0, 0, length, bytes.as_mut_ptr().cast());
        bytes.pop();
        self.succeeded();
        bytes
    }

    fn field<T>(self, class: Ref, name: &CStr, descriptor: &CStr) -> Option<Field<T>> {
        self.checked(call!(self, GetFieldID, class.0, name.as_ptr(), descriptor.as_ptr()))
            .map(|id| Field(id, PhantomData))
    }

    pub fn object_field(self, class: Ref, name: &CStr, descriptor: &CStr) -> Option<Field<Global>> {
        self.field(class, name, descriptor)
    }

    pub fn object(self, holder: Ref, field: &Field<Global>) -> Option<Ref<'a>> {
        Ref(call!(self, GetObjectField, holder.0, field.0), PhantomData).non_null()
    }

    pub fn set_object(self, holder: Ref, field: &Field<Global>, value: Ref) {
        call!(self, SetObjectField, holder.0, field.0, value.0);
    }

    pub fn static_field(self, class: Ref, name: &CStr, descriptor: &CStr) -> Option<Field<Static>> {
        let id = self.checked(call!(self, GetStaticFieldID, class.0, name.as_ptr(), descriptor.as_ptr()));
        id.map(|id| Field(id, PhantomData))
    }

    /// The object in a static field.
    pub fn static_object(self, class: Ref, name: &CStr, descriptor: &CStr) -> Option<Ref<'a>> {
        self.local(call!(self, GetStaticObjectField, class.0, self.static_field(class, name, descriptor)?.0))
    }

    /// For a field whose type is a class.
    pub fn set_static(self, class: Ref, field: &Field<Static>, value: Ref) {
        call!(self, SetStaticObjectField, class.0, field.0, value.0);
    }

    /// The value of a `static boolean`, if the class has it.
    pub fn static_flag(self, class: Ref, name: &CStr) -> Option<bool> {
        let field = self.static_field(class, name, c"Z")?;
        Some(call!(self, GetStaticBooleanField, class.0, field.0))
    }
}

/// Marks a static field.
pub(crate) enum Static {}

macro_rules! primitive_fields {
    ($($type:ty, $descriptor:literal, $find:ident, $get:ident = $getter:ident, $set:ident = $setter:ident;)*) => {
        impl Jni<'_> {$(
            pub fn $find(self, class: Ref, name: &CStr) -> Option<Field<$type>> {
                self.field(class, name, $descriptor)
            }

            pub fn $get(self, holder: Ref, field: &Field<$type>) -> $type {
                call!(self, $getter, holder.0, field.0)
            }

            pub fn $set(self, holder: Ref, field: &Field<$type>, value: $type) {
                call!(self, $setter, holder.0, field.0, value);
            }
        )*}
    };
}

primitive_fields! {
    i64, c"J", long_field, long = GetLongField, set_long = SetLongField;
    i32, c"I", int_field, int = GetIntField, set_int = SetIntField;
}

impl Jni<'_> {
    pub fn flag_field(self, class: Ref, name: &CStr) -> Option<Field<bool>> {
        self.field(class, name, c"Z")
    }

    pub fn flag(self, holder: Ref, field: &Field<bool>) -> bool {
        call!(self, GetBooleanField, holder.0, field.0)
    }

    pub fn set_flag(self, holder: Ref, field: &Field<bool>, value: bool) {
        call!(self, SetBooleanField, holder.0, field.0, value);
    }
}

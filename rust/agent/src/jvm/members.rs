//! The JVMTI functions that tell what a class declares. Unlike their kin in JNI, they initialise nothing.

use std::ptr::null_mut;

use jvmti_bindings::sys::jvmti::{self as sys, jvmtiError as Error};

use super::jni::{Jni, Ref};
use super::jvmti::{Jvmti, MethodId, call, get, get_list, locals};

impl Jvmti {
    pub fn class_modifiers(self, class: Ref) -> u16 {
        get!(self, GetClassModifiers, class.raw().cast()).unwrap_or(0) as u16
    }

    pub fn is_primitive(self, class: Ref) -> bool {
        get!(self, GetClassStatus, class.raw().cast()).unwrap_or(0) & sys::JVMTI_CLASS_STATUS_PRIMITIVE != 0
    }

    /// Whether it may have instances that are not arrays.
    pub fn is_prepared(self, class: Ref) -> bool {
        get!(self, GetClassStatus, class.raw().cast()).unwrap_or(0) & sys::JVMTI_CLASS_STATUS_PREPARED != 0
    }

    pub fn interfaces<'a>(self, jni: Jni<'a>, class: Ref) -> Vec<Ref<'a>> {
        locals(jni, get_list!(self, GetImplementedInterfaces, class.raw().cast()))
    }

    pub fn is_of_boot_loader(self, class: Ref) -> bool {
        get!(self, GetClassLoader, class.raw().cast()).is_some_and(|loader| loader.is_null())
    }

    /// The classes that a class's loader has been asked for.
    pub fn classes_seen_by<'a>(self, jni: Jni<'a>, class: Ref) -> Vec<Ref<'a>> {
        let loader = get!(self, GetClassLoader, class.raw().cast());
        locals(jni, loader.and_then(|loader| get_list!(self, GetClassLoaderClasses, loader)))
    }

    /// The access flags of a field, if the class declares it.
    pub fn field_modifiers(self, class: Ref, name: &[u8], descriptor: &[u8]) -> Option<u16> {
        let class = class.raw().cast();
        let field = get_list!(self, GetClassFields, class)?.into_iter().find(|&field| {
            let (mut own_name, mut own_descriptor) = (null_mut(), null_mut());
            _ = call!(self, GetFieldName, class, field, &mut own_name, &mut own_descriptor, null_mut());
            [own_name, own_descriptor].map(|text| self.take_text(text)) == [name, descriptor]
        })?;
        Some(get!(self, GetFieldModifiers, class, field)? as u16)
    }

    pub fn method_descriptor(self, method: MethodId) -> Vec<u8> {
        let mut descriptor = null_mut();
        _ = call!(self, GetMethodName, method.raw(), null_mut(), &mut descriptor, null_mut());
        self.take_text(descriptor)
    }

    /// Whether a redefinition of its class has replaced it.
    pub fn is_obsolete(self, method: MethodId) -> bool {
        get!(self, IsMethodObsolete, method.raw()).unwrap_or(1) != 0
    }
}

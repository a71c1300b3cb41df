//! Keeps the names of parameters, which HotSpot leaves out of a class that it retransforms, up to Java 18 (JDK-8240908).
//!
//! JVMTI does not show them, and making a `Method` would load the types of its parameters. But the natives behind a
//! `Method` read only its class and its number in it, so a blank one is pointed at each method in turn.

use std::sync::OnceLock;

use evtrace_classfile::parameters::{self, Parameter, Parameters};
use foldhash::HashMap;

use crate::jvm::{Field, Global, Jni, Ref, jvm, jvmti};

const FIRST_FIXED: u16 = 19;

/// `Method`, `MemberName`, `MethodHandleNatives` and `Parameter`.
struct Reflection {
    method: Global,
    holder: Field<Global>,
    slot: Field<i32>,
    member: Global,
    member_holder: Field<Global>,
    member_name: Field<Global>,
    member_type: Field<Global>,
    natives: Global,
    name: Field<Global>,
    flags: Field<i32>,
}

/// Set only on a JVM that has the fault.
static REFLECTION: OnceLock<Option<Reflection>> = OnceLock::new();

pub(crate) fn initialise(jni: Jni) {
    if !jvm().is_openj9() && jvmti().java_version() < FIRST_FIXED {
        REFLECTION.get_or_init(|| Reflection::find(jni));
    }
}

/// Whether the JVM may have left names out of this file of a loaded class. One that is not linked yet cannot be
/// asked for them, and is only rehearsed.
pub(crate) fn are_dropped(class: Ref, bytes: &[u8]) -> bool {
    REFLECTION.get().is_some() && parameters::are_dropped(bytes) && jvmti().methods(class).is_some()
}

/// The class file with the names that the class has now. `None` if they cannot be had.
pub(crate) fn restore(jni: Jni, class: Ref, bytes: &[u8]) -> Option<Vec<u8>> {
    let (reflection, mut methods) = (REFLECTION.get()?.as_ref()?, HashMap::default());
    // With `-Xcheck:jni`, HotSpot 17 would count the references of all outer frames against this one, and warn.
    jni.reserve(64)?;
    while let Some((signature, parameters)) =
        jni.in_frame(1 << 9, |jni| reflection.describe(jni, class, methods.len() as i32)).flatten()
    {
        methods.insert(signature, parameters).is_none().then_some(())?;
    }
    parameters::restore(bytes, |name, descriptor| methods.remove(&[name.into(), descriptor.into()]))
}

impl Reflection {
    fn find(jni: Jni) -> Option<Self> {
        let method = jni.find_class(c"java/lang/reflect/Method")?;
        let member = jni.find_class(c"java/lang/invoke/MemberName")?;
        let parameter = jni.find_class(c"java/lang/reflect/Parameter")?;
        Some(Self {
            holder: jni.object_field(method, c"clazz", c"Ljava/lang/Class;")?,
            slot: jni.int_field(method, c"slot")?,
            member_holder: jni.object_field(member, c"clazz", c"Ljava/lang/Class;")?,
            member_name: jni.object_field(member, c"name", c"Ljava/lang/String;")?,
            member_type: jni.object_field(member, c"type", c"Ljava/lang/Object;")?,
            name: jni.object_field(parameter, c"name", c"Ljava/lang/String;")?,
            flags: jni.int_field(parameter, c"modifiers")?,
            natives: jni.keep(jni.find_class(c"java/lang/invoke/MethodHandleNatives")?)?,
            method: jni.keep(method)?,
            member: jni.keep(member)?,
        })
    }

    /// The name and descriptor of the method with this number, if there is one, and its parameters.
    fn describe(&self, jni: Jni, class: Ref, slot: i32) -> Option<([Vec<u8>; 2], Parameters)> {
        let (method, member) = (jni.allocate(self.method.get())?, jni.allocate(self.member.get())?);
        jni.set_object(method, &self.holder, class);
        jni.set_int(method, &self.slot, slot);
        // SAFETY: the arguments are those of the descriptors. Only `init` survives a number that no method has, and
        // then leaves the member without a holder.
        let list = unsafe {
            let natives = self.natives.get();
            jni.call_static(
                natives,
                c"init",
                c"(Ljava/lang/invoke/MemberName;Ljava/lang/Object;)V",
                &[member, method],
            )?;
            jni.object(member, &self.member_holder)?;
            jni.call_static(natives, c"expand", c"(Ljava/lang/invoke/MemberName;)V", &[member])?;
            jni.call_getter(method, c"getParameters0", c"()[Ljava/lang/reflect/Parameter;")?
        };
        let text = |holder, field| jni.object(holder, field).map(|string| jni.text(string));
        let parameter = |each| Parameter { name: text(each, &self.name), flags: jni.int(each, &self.flags) as u16 };
        let parameters = list.non_null().map(|list| jni.elements(list).map(parameter).collect());
        Some(([text(member, &self.member_name)?, text(member, &self.member_type)?], parameters))
    }
}

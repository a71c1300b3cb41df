//! The types that an event's field may have. Each is one varint.

use crate::wire::Cursor;
use crate::{LockId, Malformed, MethodId, Nanos, StackId, TextId, ThreadId, WaitId, limits};

/// Translates the ids in an event from one numbering to another.
pub trait IdMap {
    /// The new id of a thread.
    fn thread(&mut self, id: ThreadId) -> ThreadId;
    /// The new id of a stack.
    fn stack(&mut self, id: StackId) -> StackId;
    /// The new id of a lock.
    fn lock(&mut self, id: LockId) -> LockId;

    /// The new id of a method.
    fn method(&mut self, _: MethodId) -> MethodId {
        MethodId::UNKNOWN
    }

    /// The new id of a text, which is numbered with the methods.
    fn text(&mut self, id: TextId) -> TextId {
        TextId(self.method(MethodId(id.0)).0)
    }
}

/// A field's value, for code that shows any event without knowing its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// A count or a serial number.
    Number(u64),
    /// A length of time.
    Duration(Nanos),
    /// Yes or no.
    Flag(bool),
    /// One of a few alternatives.
    Name(&'static str),
    /// A thread.
    Thread(ThreadId),
    /// A stack.
    Stack(StackId),
    /// A lock.
    Lock(LockId),
    /// A method.
    Method(MethodId),
    /// A text.
    Text(TextId),
}

pub(crate) trait Field: Copy {
    fn to_wire(self) -> u64;
    fn read(cursor: &mut Cursor) -> Result<Self, Malformed>;
    fn value(self) -> Value;

    fn remap(self, _: &mut impl IdMap) -> Self {
        self
    }
}

impl Field for u32 {
    fn to_wire(self) -> u64 {
        self.into()
    }

    #[inline(always)]
    fn read(cursor: &mut Cursor) -> Result<Self, Malformed> {
        cursor.u32()
    }

    fn value(self) -> Value {
        Value::Number(self.into())
    }
}

impl Field for u64 {
    fn to_wire(self) -> u64 {
        self
    }

    #[inline(always)]
    fn read(cursor: &mut Cursor) -> Result<Self, Malformed> {
        cursor.varint()
    }

    fn value(self) -> Value {
        Value::Number(self)
    }
}

impl Field for bool {
    fn to_wire(self) -> u64 {
        self.into()
    }

    #[inline(always)]
    fn read(cursor: &mut Cursor) -> Result<Self, Malformed> {
        Ok(cursor.varint()? != 0)
    }

    fn value(self) -> Value {
        Value::Flag(self)
    }
}

impl Field for Nanos {
    fn to_wire(self) -> u64 {
        self.0
    }

    #[inline(always)]
    fn read(cursor: &mut Cursor) -> Result<Self, Malformed> {
        Some(cursor.varint()?).filter(|&ns| ns < limits::NANOS).map(Nanos).ok_or(Malformed("a time is out of range"))
    }

    fn value(self) -> Value {
        Value::Duration(self)
    }
}

impl Field for WaitId {
    fn to_wire(self) -> u64 {
        self.0.into()
    }

    #[inline(always)]
    fn read(cursor: &mut Cursor) -> Result<Self, Malformed> {
        cursor.u32().map(Self)
    }

    fn value(self) -> Value {
        Value::Number(self.0.into())
    }
}

macro_rules! reference_fields {
    ($($id:ident: $value:expr, $method:ident;)*) => {$(
        impl Field for $id {
            fn to_wire(self) -> u64 {
                self.0.into()
            }

            #[inline(always)]
            fn read(cursor: &mut Cursor) -> Result<Self, Malformed> {
                cursor.u32().map(Self)
            }

            fn value(self) -> Value {
                $value(self)
            }

            fn remap(self, map: &mut impl IdMap) -> Self {
                map.$method(self)
            }
        }
    )*};
}

reference_fields! {
    ThreadId: Value::Thread, thread;
    StackId: Value::Stack, stack;
    LockId: Value::Lock, lock;
    MethodId: Value::Method, method;
    TextId: Value::Text, text;
}

/// Declares an enum that is a field. A number from a newer writer reads as the first alternative.
macro_rules! choice {
    (
        $(#[$doc:meta])*
        $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $number:literal $label:literal,)* }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[$variant_doc])* $variant = $number,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self::ALL[0]
            }
        }

        impl $name {
            /// The alternatives, by their numbers.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The word that reports use.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $label,)*
                }
            }

            /// The alternative with this number in the file, or the first if there is none.
            pub fn from_number(number: u64) -> Self {
                match number {
                    $($number => Self::$variant,)*
                    _ => Self::default(),
                }
            }
        }

        impl $crate::field::Field for $name {
            fn to_wire(self) -> u64 {
                self as u64
            }

            #[inline(always)]
            fn read(cursor: &mut $crate::wire::Cursor) -> Result<Self, $crate::Malformed> {
                cursor.varint().map(Self::from_number)
            }

            fn value(self) -> $crate::Value {
                $crate::Value::Name(self.name())
            }
        }
    };
}
pub(crate) use choice;

/// Declares the events: a struct for each, and the enum, codec and reflection over all of them.
macro_rules! events {
    ($(
        $(#[$doc:meta])*
        $name:ident = $tag:literal $label:literal { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* }
    )*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            pub struct $name {
                $($(#[$field_doc])* pub $field: $type,)*
            }

            impl $name {
                /// This as an event that happened at `time`.
                pub fn at(self, time: Nanos) -> Event {
                    Event { time, body: Body::$name(self) }
                }
            }
        )*

        /// Each event's name, tag and fields.
        #[cfg(test)]
        pub(crate) const EVENTS: &[(&str, u64, &[&str])] = &[$((stringify!($name), $tag, &[$(stringify!($field)),*])),*];

        /// What an [`Event`] says.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Body {
            $($(#[$doc])* $name($name),)*
        }

        impl Body {
            /// The name of the event type.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => $label,)*
                }
            }

            /// Shows `visit` the name and contents of each field, in order.
            pub fn for_each_value(&self, mut visit: impl FnMut(&'static str, $crate::Value)) {
                match self {
                    $(Self::$name(body) => {
                        $(visit(stringify!($field), body.$field.value());)*
                    })*
                }
            }

            /// Replaces each id by what `map` makes of it.
            #[inline]
            pub fn remap(&mut self, map: &mut impl $crate::IdMap) {
                match self {
                    $(Self::$name(body) => {
                        $(body.$field = body.$field.remap(map);)*
                    })*
                }
            }

            fn tag(&self) -> u64 {
                match self {
                    $(Self::$name(_) => $tag,)*
                }
            }

            fn write_fields(&self, out: &mut impl $crate::Sink) {
                match self {
                    $(Self::$name(body) => {
                        $(out.put_varint(body.$field.to_wire());)*
                    })*
                }
            }

            /// Each type has its own call of `take`, so that its fields go from registers straight to their place.
            #[inline(always)]
            fn read_fields<T>(
                tag: u64,
                cursor: &mut $crate::wire::Cursor,
                take: impl FnOnce(Self) -> T,
            ) -> Result<Option<T>, $crate::Malformed> {
                Ok(match tag {
                    $($tag => Some(take(Self::$name($name { $($field: Field::read(cursor)?,)* }))),)*
                    _ => None,
                })
            }
        }
    };
}
pub(crate) use events;

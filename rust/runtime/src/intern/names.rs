//! Turns the JVM's names into text.

use evtrace_format::limits;

/// Decodes modified UTF-8. A lone surrogate or a stray byte becomes U+FFFD.
pub(crate) fn text(bytes: &[u8]) -> String {
    let mut rest = &bytes[..bytes.len().min(2 * limits::STRING_BYTES)];
    if let Ok(plain) = str::from_utf8(rest) {
        return plain.into();
    }
    let low_bits = |byte: u8| u16::from(byte & 0x3f);
    let units = std::iter::from_fn(|| {
        let (unit, length) = match *rest {
            [] => return None,
            [a @ ..0x80, ..] => (a.into(), 1),
            [a @ 0xc0..0xe0, b @ 0x80..0xc0, ..] => (low_bits(a) << 6 | low_bits(b), 2),
            [a @ 0xe0..0xf0, b @ 0x80..0xc0, c @ 0x80..0xc0, ..] => {
                (u16::from(a & 0x0f) << 12 | low_bits(b) << 6 | low_bits(c), 3)
            }
            _ => (0xfffd, 1),
        };
        rest = &rest[length..];
        Some(unit)
    });
    char::decode_utf16(units).map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

/// A class as Java source names it. A hidden class loses the address that makes it differ between runs.
pub(crate) fn class(internal: &[u8]) -> String {
    let name = text(internal);
    let element = name.trim_start_matches('[');
    let dimensions = name.len() - element.len();
    let element = match element {
        _ if dimensions == 0 => element,
        "B" => "byte",
        "C" => "char",
        "D" => "double",
        "F" => "float",
        "I" => "int",
        "J" => "long",
        "S" => "short",
        "Z" => "boolean",
        _ => element.strip_prefix('L').unwrap_or(element).trim_end_matches(';'),
    };
    let element = match element.rsplit_once("+0x").or_else(|| element.rsplit_once("/0x")) {
        Some((stable, address)) if address.bytes().all(|byte| byte.is_ascii_hexdigit()) => stable,
        _ => element,
    };
    element.replace('/', ".") + &"[]".repeat(dimensions)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modified_utf8_becomes_valid_text() {
        assert_eq!(text(b"a\xc0\x80b"), "a\0b");
        assert_eq!(text(b"\xed\xa0\xbd\xed\xb8\x80 \xc3\xa9"), "😀 é");
        assert_eq!(text(b"\xed\xa0\xbdx\xff"), "\u{fffd}x\u{fffd}");
    }

    #[test]
    fn classes_read_as_in_source() {
        assert_eq!(class(b"java/util/Map$Entry"), "java.util.Map$Entry");
        assert_eq!(class(b"[[I"), "int[][]");
        assert_eq!(class(b"[LList;"), "List[]");
        assert_eq!(class(b"I"), "I");
        assert_eq!(class(b"p/A$$Lambda+0x000000007f040210"), "p.A$$Lambda");
        assert_eq!(class(b"p/A$$Lambda/0x000000007f040210"), "p.A$$Lambda");
    }
}

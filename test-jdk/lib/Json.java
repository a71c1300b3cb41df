import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads JSON as evtrace writes it: without white space. */
public final class Json {
    private final String text;
    private int position;

    private Json(String text) {
        this.text = text;
    }

    public static Map<?, ?> parse(String text) {
        return (Map<?, ?>) new Json(text).value();
    }

    private Object value() {
        if (skip("{")) {
            Map<Object, Object> members = new LinkedHashMap<>();
            for (; !skip("}"); skip(",")) {
                Object name = value();
                Check.that(skip(":"), text);
                members.put(name, value());
            }
            return members;
        }
        if (skip("[")) {
            List<Object> elements = new ArrayList<>();
            for (; !skip("]"); skip(",")) {
                elements.add(value());
            }
            return elements;
        }
        if (skip("\"")) {
            return string();
        }
        return skip("true") ? Boolean.TRUE : skip("false") ? Boolean.FALSE : skip("null") ? null : number();
    }

    private Object number() {
        int start = position;
        while (Character.isDigit(text.charAt(position)) || text.charAt(position) == '.') {
            position++;
        }
        String number = text.substring(start, position);
        return number.contains(".") ? (Object) Double.valueOf(number) : (Object) Long.valueOf(number);
    }

    private String string() {
        StringBuilder string = new StringBuilder();
        while (!skip("\"")) {
            if (skip("\\u")) {
                string.append((char) HexFormat.fromHexDigits(text, position, position += 4));
            } else if (skip("\\")) {
                string.append("\"\\\b\f\n\r\t".charAt("\"\\bfnrt".indexOf(text.charAt(position++))));
            } else {
                string.append(text.charAt(position++));
            }
        }
        return string.toString();
    }

    private boolean skip(String token) {
        boolean found = text.startsWith(token, position);
        position += found ? token.length() : 0;
        return found;
    }
}

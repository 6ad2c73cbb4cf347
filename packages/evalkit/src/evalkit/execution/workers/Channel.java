import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/** Requests and answers: lines of fields in Base64, after a secret that the answer repeats. */
final class Channel {
    private final BufferedReader input = new BufferedReader(
            new InputStreamReader(new FileInputStream(FileDescriptor.in), StandardCharsets.UTF_8));
    private final FileOutputStream output = new FileOutputStream(FileDescriptor.out);
    private String secret;

    /** The next request, or null at the end. An empty one only asks whether we are ready. */
    List<byte[]> next() throws IOException {
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split(" ", -1);
            secret = words[0];
            List<byte[]> fields = new ArrayList<>();
            for (int i = 1; i < words.length; i++) {
                fields.add(Base64.getDecoder().decode(words[i]));
            }
            if (!fields.isEmpty()) {
                return fields;
            }
            answer("ready");
        }
        return null;
    }

    void answer(Object... fields) throws IOException {
        StringBuilder line = new StringBuilder(secret);
        for (Object field : fields) {
            byte[] bytes = field instanceof byte[]
                    ? (byte[]) field
                    : field.toString().getBytes(StandardCharsets.UTF_8);
            line.append(' ').append(Base64.getEncoder().encodeToString(bytes));
        }
        output.write(line.append('\n').toString().getBytes(StandardCharsets.UTF_8));
    }

    static String text(byte[] field) {
        return new String(field, StandardCharsets.UTF_8);
    }
}

import com.sun.management.OperatingSystemMXBean;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Runs each request's tests in a class loader of their own.
 *
 * <p>A request has the runner, the test classes, the processor and wall-clock seconds, then each
 * class's name and bytes. The answer has the verdict, its message, the tests passed, the seconds
 * and whether this process can go on.
 */
public final class Running {
    private static final OperatingSystemMXBean SYSTEM =
            (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();

    /** A way to run one class's tests, which stops at the first that fails. */
    interface Tests {
        void run(Class<?> tests, Result result) throws Throwable;
    }

    static final class Result {
        int passed;
        String test = "";
        String message;
        Throwable failure;
        boolean finished;
    }

    public static void main(String[] arguments) throws Exception {
        Channel channel = new Channel();
        // JUnit is there only if some bug needs it. Its own start is charged to no candidate.
        Tests junit = arguments.length == 0
                ? null
                : (Tests) Class.forName("WithJUnit").getDeclaredConstructor().newInstance();
        for (List<byte[]> request; (request = channel.next()) != null; ) {
            if (!judge(request, junit, channel)) {
                break;
            }
        }
        Runtime.getRuntime().halt(0);
    }

    private static boolean judge(List<byte[]> request, Tests junit, Channel channel)
            throws IOException, InterruptedException {
        Tests tests = Channel.text(request.get(0)).equals("junit") ? junit : Running::callMain;
        String[] names = Channel.text(request.get(1)).split(" ");
        double seconds = Double.parseDouble(Channel.text(request.get(2)));
        double wall = Double.parseDouble(Channel.text(request.get(3)));
        Loader loader = new Loader(request.subList(4, request.size()));
        Result result = new Result();
        Thread thread = new Thread(() -> runAll(tests, names, loader, result), "tests");
        thread.setContextClassLoader(loader);
        silence();

        long before = SYSTEM.getProcessCpuTime();
        long began = System.nanoTime();
        double used;
        thread.start();
        do {
            thread.join(20);
            used = (SYSTEM.getProcessCpuTime() - before) / 1e9;
            if (used > seconds || (thread.isAlive() && (System.nanoTime() - began) / 1e9 > wall)) {
                // A thread cannot be stopped safely, so the process ends.
                channel.answer("timeout", used > seconds ? "" : "wall", 0, used, "spoiled");
                return false;
            }
        } while (thread.isAlive());

        boolean passes = result.finished && result.failure == null;
        // Such an error can strike while a library's class starts, which then stays broken.
        boolean spoiled = !result.finished || isOfTheMachine(result.failure);
        String message = result.finished ? result.message : "The tests did not finish.";
        channel.answer(
                passes ? "plausible" : "fails", message, result.passed, used,
                spoiled ? "spoiled" : "clean");
        return !spoiled;
    }

    private static void runAll(Tests tests, String[] names, Loader loader, Result result) {
        try {
            for (int i = 0; i < names.length && result.failure == null; i++) {
                tests.run(Class.forName(names[i], false, loader), result);
            }
        } catch (Throwable failure) {
            result.failure = failure;
        }
        result.message = result.failure == null ? "" : explained(result);
        result.finished = true;
    }

    private static void callMain(Class<?> tests, Result result) throws Throwable {
        Method main = tests.getMethod("main", String[].class);
        main.setAccessible(true);
        try {
            main.invoke(null, (Object) new String[0]);
        } catch (InvocationTargetException thrown) {
            throw thrown.getCause();
        }
        result.passed++;
    }

    private static String explained(Result result) {
        String said = result.test.isEmpty() ? "" + result.failure : result.test + "\n" + result.failure;
        return said.substring(0, Math.min(said.length(), 2000));
    }

    private static boolean isOfTheMachine(Throwable failure) {
        for (int depth = 0; failure != null && depth < 10; depth++, failure = failure.getCause()) {
            if (failure instanceof VirtualMachineError || failure instanceof LinkageError) {
                return true;
            }
        }
        return false;
    }

    private static void silence() {
        PrintStream nowhere = new PrintStream(new OutputStream() {
            @Override
            public void write(int value) {}

            @Override
            public void write(byte[] bytes, int start, int length) {}
        });
        System.setOut(nowhere);
        System.setErr(nowhere);
        System.setIn(new ByteArrayInputStream(new byte[0]));
    }

    private static final class Loader extends ClassLoader {
        private final Map<String, byte[]> classes = new HashMap<>();

        Loader(List<byte[]> fields) {
            for (int i = 0; i < fields.size(); i += 2) {
                classes.put(Channel.text(fields.get(i)), fields.get(i + 1));
            }
            setDefaultAssertionStatus(true);
        }

        /** Its own classes come first, so a candidate's may have the name of one of ours. */
        @Override
        protected synchronized Class<?> loadClass(String name, boolean resolve)
                throws ClassNotFoundException {
            byte[] code = classes.get(name);
            if (code == null) {
                return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : defineClass(name, code, 0, code.length);
        }
    }
}

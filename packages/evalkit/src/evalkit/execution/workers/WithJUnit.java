import junit.framework.TestCase;
import org.junit.Assert;
import org.junit.Test;
import org.junit.runner.Description;
import org.junit.runner.Request;
import org.junit.runner.RunWith;
import org.junit.runner.Runner;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;
import org.junit.runner.notification.RunNotifier;
import org.junit.runner.notification.StoppedByUserException;
import org.junit.runners.BlockJUnit4ClassRunner;
import org.junit.runners.model.FrameworkMethod;
import org.junit.runners.model.InitializationError;
import org.junit.runners.model.Statement;

/** JUnit 4, without the tests' own timeouts: those count wall-clock time. */
public final class WithJUnit implements Running.Tests {
    public static final class WarmUp {
        @Test
        public void passes() {
            Assert.assertEquals(1, 1);
        }
    }

    public WithJUnit() throws InitializationError {
        run(WarmUp.class, new Running.Result());
    }

    @Override
    public void run(Class<?> tests, Running.Result result) throws InitializationError {
        RunNotifier notifier = new RunNotifier();
        notifier.addListener(new RunListener() {
            @Override
            public void testFailure(Failure failure) {
                if (result.failure == null) {
                    result.failure = failure.getException();
                    result.test = String.valueOf(failure.getDescription().getMethodName());
                }
                notifier.pleaseStop();
            }

            @Override
            public void testAssumptionFailure(Failure failure) {
                result.passed--;
            }

            @Override
            public void testFinished(Description description) {
                result.passed++;
            }
        });
        try {
            runnerOf(tests).run(notifier);
        } catch (StoppedByUserException expected) {
            // The first failure is all that is wanted.
        }
    }

    private static Runner runnerOf(Class<?> tests) throws InitializationError {
        if (tests.isAnnotationPresent(RunWith.class) || TestCase.class.isAssignableFrom(tests)) {
            return Request.aClass(tests).getRunner();
        }
        return new BlockJUnit4ClassRunner(tests) {
            @Override
            @SuppressWarnings("deprecation")
            protected Statement withPotentialTimeout(
                    FrameworkMethod method, Object test, Statement next) {
                return next;
            }
        };
    }
}

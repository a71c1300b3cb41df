import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;

/** Prints the value of each of HotSpot's flags that it is given. */
public final class Flags {
    private Flags() {}

    public static void main(String[] args) {
        for (String flag : args) {
            System.out.println(ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).getVMOption(flag).getValue());
        }
    }
}

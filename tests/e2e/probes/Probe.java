/** Prints the CPU count that this JVM sees. It avoids string concatenation, which is slow to link under emulation. */
public class Probe {
    public static void main(String[] args) throws InterruptedException {
        while (true) {
            System.out.println(new StringBuilder("runtime=jvm version=").append(System.getProperty("java.version"))
                .append(" cpus=").append(Runtime.getRuntime().availableProcessors()));
            Thread.sleep(5000);
        }
    }
}

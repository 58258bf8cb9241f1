public class Probe {
    public static void main(String[] args) {
        int count = Runtime.getRuntime().availableProcessors();
        System.out.println("OBS " + System.getProperty("java.version") + " Runtime.availableProcessors " + count);
    }
}

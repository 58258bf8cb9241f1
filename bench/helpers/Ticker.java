/** The JVM workload; see ticker.cc. */
public class Ticker {
  public static void main(String[] args) throws InterruptedException {
    System.out.print(".");
    System.out.flush();
    while (true) {
      Thread.sleep(1000);
    }
  }
}

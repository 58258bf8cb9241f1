/** Prints "jvm VERSION COUNT" at the start and whenever the count changes. */
public class Count {
  public static void main(String[] args) throws InterruptedException {
    for (int last = 0; ; Thread.sleep(20)) {
      int cpus = Runtime.getRuntime().availableProcessors();
      if (cpus == last) continue;
      last = cpus;
      // A StringBuilder starts faster than the + operator.
      System.out.println(new StringBuilder("jvm ").append(System.getProperty("java.version")).append(' ').append(cpus));
    }
  }
}

package peers;

import java.io.PrintWriter;
import java.io.Writer;

/** Where rules send their records. */
public final class Records {
  static PrintWriter output = new PrintWriter(Writer.nullWriter());

  public static void filter(String rule, long time, long id, long latency) {
    write(rule, time, "\"id\":" + id + ",\"latency\":" + latency);
  }

  public static void enrich(long time, String account, long amount, String tier) {
    write("enrich", time, "\"account\":\"" + account + "\",\"amount\":" + amount + ",\"tier\":\"" + tier + '"');
  }

  public static void threshold(long time, String user, long count) {
    write("threshold", time, "\"user\":\"" + user + "\",\"count\":" + count);
  }

  public static void sequence(long time, String user, long usual, long amount) {
    write("sequence", time, "\"user\":\"" + user + "\",\"usual\":" + usual + ",\"amount\":" + amount);
  }

  public static void absence(long time, String order, long amount) {
    write("absence", time, "\"order\":\"" + order + "\",\"amount\":" + amount);
  }

  private static void write(String rule, long time, String data) {
    output.write("{\"rule\":\"" + rule + "\",\"time\":" + time + ",\"data\":{" + data + "}}\n");
  }
}

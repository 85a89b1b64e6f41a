package peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.alibaba.fastjson2.JSONFactory;
import com.alibaba.fastjson2.JSONReader;
import com.alibaba.fastjson2.reader.ObjectReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;

/** Arguments: ENGINE WORKLOAD RULES INPUT SECONDS_FILE. Records go to standard output. */
public final class Main {
  private static final long HOUR = 3_600_000;
  private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  public static void main(String[] arguments) throws Exception {
    String workload = arguments[1];
    String rules = Files.readString(Path.of(arguments[2]));
    Path input = Path.of(arguments[3]);
    Engine engine = arguments[0].equals("drools") ? new Drools(workload, rules) : new Esper(rules);

    // The warm-up is the whole input an hour early, so that it leaves compiled code and no open window.
    long end = feed(engine, input, -HOUR);
    engine.advance(end + HOUR / 2);
    System.gc();

    Records.output = new PrintWriter(System.out);
    long start = System.nanoTime();
    feed(engine, input, 0);
    Records.output.flush();
    Files.writeString(Path.of(arguments[4]), Double.toString((System.nanoTime() - start) / 1e9));
    System.exit(0);
  }

  /** Gives the time of the last event. */
  private static long feed(Engine engine, Path input, long shift) throws IOException {
    JSONReader.Context context = JSONFactory.createReadContext();
    ObjectReader<?> events = context.getObjectReader(Event.class);
    byte[] block = new byte[(128 << 10) + Long.BYTES];
    int held = 0;
    long clock = 0;
    try (InputStream file = Files.newInputStream(input)) {
      for (int read; (read = file.read(block, held, block.length - Long.BYTES - held)) > 0; ) {
        held += read;
        int start = 0;
        for (int end; (end = lineEnd(block, start, held)) < held; start = end + 1) {
          Event event;
          try (JSONReader reader = JSONReader.of(block, start, end - start, UTF_8, context)) {
            event = (Event) events.readObject(reader, Event.class, null, 0);
          }
          event.ts += shift;
          if (event.ts > clock) {
            clock = event.ts;
            engine.advance(clock);
          }
          engine.send(event);
        }
        held -= start;
        System.arraycopy(block, start, block, 0, held);
      }
    }
    return clock;
  }

  /** Looks for a newline eight bytes at a time. Gives `limit` or more if there is none. */
  private static int lineEnd(byte[] block, int from, int limit) {
    for (int at = from; at < limit; at += Long.BYTES) {
      long word = (long) WORDS.get(block, at) ^ 0x0a0a0a0a0a0a0a0aL;
      long zeros = (word - 0x0101010101010101L) & ~word & 0x8080808080808080L;
      if (zeros != 0) return at + Long.numberOfTrailingZeros(zeros) / 8;
    }
    return limit;
  }
}

package peers;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.drools.model.codegen.ExecutableModelProject;
import org.kie.api.KieServices;
import org.kie.api.conf.EventProcessingOption;
import org.kie.api.conf.KieBaseMutabilityOption;
import org.kie.api.io.ResourceType;
import org.kie.api.runtime.KieSession;
import org.kie.api.runtime.KieSessionConfiguration;
import org.kie.api.runtime.conf.ClockTypeOption;
import org.kie.api.runtime.conf.DirectFiringOption;
import org.kie.api.runtime.conf.ThreadSafeOption;
import org.kie.api.runtime.rule.FactHandle;
import org.kie.api.time.SessionPseudoClock;
import org.kie.internal.utils.KieHelper;

/** Drools in stream mode, from the executable model. Only what a later event can need stays in the session. */
public final class Drools implements Engine {
  public record Account(String account, long limit, String tier) {}

  /** What is kept of an event for a minute. */
  public record Stored(long ts, String key, long amount) {}

  private final KieSession session;
  private final SessionPseudoClock clock;
  private final Consumer<Event> handler;
  private final Map<String, FactHandle> accounts = new HashMap<>();

  Drools(String workload, String rules) {
    KieSessionConfiguration configuration = KieServices.get().newKieSessionConfiguration();
    configuration.setOption(ClockTypeOption.PSEUDO);
    configuration.setOption(ThreadSafeOption.NO);
    configuration.setOption(DirectFiringOption.YES);
    session =
        new KieHelper()
            .addContent(rules, ResourceType.DRL)
            .build(ExecutableModelProject.class, EventProcessingOption.STREAM, KieBaseMutabilityOption.DISABLED)
            .newKieSession(configuration, null);
    clock = session.getSessionClock();
    handler =
        switch (workload) {
          case "enrich" -> this::enrich;
          case "threshold" -> this::threshold;
          case "sequence" -> this::sequence;
          case "absence" -> this::absence;
          default -> this::trigger;
        };
  }

  @Override
  public void advance(long time) {
    clock.advanceTime(time - clock.getCurrentTime(), TimeUnit.MILLISECONDS);
    session.fireAllRules();
  }

  @Override
  public void send(Event event) {
    handler.accept(event);
  }

  private void trigger(Event event) {
    FactHandle handle = session.insert(event);
    session.fireAllRules();
    session.delete(handle);
  }

  private void enrich(Event event) {
    if (event.kind.equals("payment")) {
      trigger(event);
      return;
    }
    FactHandle old = accounts.put(event.account, session.insert(new Account(event.account, event.limit, event.tier)));
    if (old != null) session.delete(old);
  }

  private void threshold(Event event) {
    if (event.ok) return;
    session.insert(new Stored(event.ts, event.user, 0));
    trigger(event);
  }

  private void sequence(Event event) {
    if (event.kind.equals("reset")) session.insert(new Stored(event.ts, event.user, event.amount));
    else trigger(event);
  }

  private void absence(Event event) {
    if (event.kind.equals("order")) session.insert(new Stored(event.ts, event.order, event.amount));
    else trigger(event);
  }
}

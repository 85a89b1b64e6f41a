package peers;

import com.espertech.esper.common.client.EventSender;
import com.espertech.esper.common.client.configuration.Configuration;
import com.espertech.esper.common.client.util.AccessorStyle;
import com.espertech.esper.compiler.client.CompilerArguments;
import com.espertech.esper.compiler.client.EPCompilerProvider;
import com.espertech.esper.runtime.client.EPEventService;
import com.espertech.esper.runtime.client.EPRuntime;
import com.espertech.esper.runtime.client.EPRuntimeProvider;
import com.espertech.esper.runtime.client.EPStatement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Esper with everything that serves several threads switched off. Each kind is its own event type. */
public final class Esper implements Engine {
  private static final List<String> KINDS =
      List.of("request", "account", "payment", "login", "reset", "withdrawal", "order");

  private final EPEventService events;
  private final Map<String, EventSender> senders = new HashMap<>();

  Esper(String rules) throws Exception {
    Configuration configuration = new Configuration();
    configuration.getCommon().getEventMeta().setDefaultAccessorStyle(AccessorStyle.PUBLIC);
    for (String kind : KINDS) configuration.getCommon().addEventType(kind + "_event", Event.class);
    configuration.getCompiler().getByteCode().setAllowSubscriber(true);
    configuration.getRuntime().getExecution().setDisableLocking(true);
    var threading = configuration.getRuntime().getThreading();
    threading.setInternalTimerEnabled(false);
    threading.setListenerDispatchPreserveOrder(false);
    threading.setInsertIntoDispatchPreserveOrder(false);
    threading.setNamedWindowConsumerDispatchPreserveOrder(false);

    EPRuntime runtime = EPRuntimeProvider.getDefaultRuntime(configuration);
    events = runtime.getEventService();
    events.advanceTime(0);
    var compiled = EPCompilerProvider.getCompiler().compile(rules, new CompilerArguments(configuration));
    for (EPStatement statement : runtime.getDeploymentService().deploy(compiled).getStatements()) {
      // A statement named `emit METHOD` hands its rows to that method of Records.
      String[] name = statement.getName().split(" ");
      if (name[0].equals("emit")) statement.setSubscriber(new Records(), name[1]);
    }
    for (String kind : KINDS) senders.put(kind, events.getEventSender(kind + "_event"));
  }

  @Override
  public void advance(long time) {
    events.advanceTime(time);
  }

  @Override
  public void send(Event event) {
    senders.get(event.kind).sendEvent(event);
  }
}

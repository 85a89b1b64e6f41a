package peers;

/** The fields that any workload reads. The parser skips the others. */
public final class Event {
  public long ts;
  public long id;
  public long latency;
  public long amount;
  public long limit;
  public boolean ok;
  public String kind;
  public String service;
  public String method;
  public String path;
  public String account;
  public String tier;
  public String user;
  public String order;
}

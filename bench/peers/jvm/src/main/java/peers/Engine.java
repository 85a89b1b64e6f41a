package peers;

interface Engine {
  /** Moves the clock on, and runs the timers that are due. */
  void advance(long time);

  void send(Event event);
}

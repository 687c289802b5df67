package weka.impute;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;

/** The one long-lived worker of a Python. Filters take turns with it, and each turn uses all cores. */
final class Worker {
  private static final Map<String, Worker> BY_PYTHON = new ConcurrentHashMap<>();

  static {
    // A worker also ends by itself when its input closes, which covers a WEKA that is killed.
    Runtime.getRuntime().addShutdownHook(new Thread(() -> BY_PYTHON.values().forEach(Worker::end)));
  }

  private final String python;
  private final ReentrantLock turn = new ReentrantLock(true);
  private volatile Session session;

  private Worker(String python) {
    this.python = python;
  }

  static Worker of(String python) {
    return BY_PYTHON.computeIfAbsent(python, Worker::new);
  }

  /** Stopping the calling thread ends the process. The next call starts another, and sends its model again. */
  Reply call(Request request, Status status) throws ImputeException, InterruptedException {
    if (turn.isLocked()) {
      status.progress("waiting for another filter to finish");
    }
    turn.lockInterruptibly();
    Reply reply = null;
    try {
      reply = converse(request, status);
    } finally { // not a catch: WEKA 3.8.6 stops a thread by throwing an Error into it
      if (reply == null) {
        end();
      }
      turn.unlock();
    }
    if (reply.tag == Reply.Tag.ERROR) {
      throw new ImputeException(reply.text);
    }
    return reply;
  }

  private Reply converse(Request request, Status status) throws ImputeException, InterruptedException {
    Session current = session;
    if (current == null || !current.isAlive()) {
      status.progress("starting Python");
      session = current = new Session(python);
      current.awaitGreeting();
      status.debug("started " + python);
      status.progress("working");
    }
    current.send(request, false);
    while (true) {
      Reply reply = current.receive();
      switch (reply.tag) {
        case PROGRESS:
          status.progress(reply.text);
          break;
        case LOG:
          status.log(reply.text);
          break;
        case WARNING:
          status.warn(reply.text);
          break;
        case FORGOTTEN:
          status.debug("sending the model again");
          current.send(request, true);
          break;
        default:
          return reply;
      }
    }
  }

  private void end() {
    Session ended = session;
    session = null;
    if (ended != null) {
      ended.end();
    }
  }
}

package weka.impute;

import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;

/** The one long-lived worker of a Python. Filters take turns with it, and each turn uses all cores. */
final class Worker {
  private static final Map<String, Worker> BY_PYTHON = new ConcurrentHashMap<>();

  static {
    // A worker also ends by itself when its input closes, which covers a WEKA that is killed.
    Runtime.getRuntime().addShutdownHook(new Thread(() -> BY_PYTHON.values().forEach(Worker::end)));
  }

  private final String python;
  /** The first has the turn. Java's fair lock would not survive Thread.stop. */
  private final Queue<Thread> callers = new ArrayDeque<>();
  private volatile Session session;

  private Worker(String python) {
    this.python = python;
  }

  static Worker of(String python) {
    return BY_PYTHON.computeIfAbsent(python, Worker::new);
  }

  /** Stopping the calling thread ends the process. The next call starts another, and sends its model again. */
  Reply call(Request request, Status status) throws ImputeException, InterruptedException {
    Reply reply = null;
    try {
      awaitTurn(status);
      reply = converse(request, status);
    } finally { // not a catch: WEKA 3.8.6 stops a thread by throwing an Error into it
      leave(reply != null);
    }
    if (reply.tag == Reply.Tag.ERROR) {
      throw new ImputeException(reply.text);
    }
    return reply;
  }

  private synchronized void awaitTurn(Status status) throws InterruptedException {
    callers.add(Thread.currentThread());
    if (callers.size() > 1) {
      status.progress("waiting for another filter to finish");
    }
    while (callers.peek() != Thread.currentThread()) {
      wait();
    }
  }

  private synchronized void leave(boolean answered) {
    if (!answered && callers.peek() == Thread.currentThread()) {
      end();
    }
    callers.remove(Thread.currentThread());
    notifyAll();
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

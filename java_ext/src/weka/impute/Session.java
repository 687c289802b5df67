package weka.impute;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.TimeUnit;

/** One run of the Python process. Threads of its own read the pipes, so that a caller can be interrupted. */
final class Session {
  private static final String GREETING = "weka-impute worker ";
  private static final int BUFFER = 1 << 16;
  private static final int START_SECONDS = 120;

  private final String python;
  private final Process process;
  private final DataOutputStream requests;
  /** A queue with a lock would turn WEKA 3.8.6's Stop into an error dialog. */
  private final BlockingQueue<Reply> replies = new LinkedTransferQueue<>();
  private final Thread errorReader;
  private volatile String lastError = "";

  Session(String python) throws ImputeException {
    this.python = python;
    process = Python.startWorker(python);
    requests = new DataOutputStream(new BufferedOutputStream(process.getOutputStream(), BUFFER));
    inBackground(this::readReplies);
    errorReader = inBackground(this::readErrors);
  }

  void awaitGreeting() throws ImputeException, InterruptedException {
    Reply first = replies.poll(START_SECONDS, TimeUnit.SECONDS);
    if (first == null) {
      throw Python.didNotStart(python, "it gave no answer in " + START_SECONDS + " seconds");
    }
    if (first.tag != Reply.Tag.GREETING) {
      errorReader.join(2000);
      throw Python.didNotStart(python, lastError);
    }
    if (!first.text.equals(Catalog.STAMP)) {
      throw Python.mismatch(python, first.text);
    }
  }

  void send(Request request, boolean withState) throws ImputeException, InterruptedException {
    try {
      request.writeTo(requests, withState);
    } catch (IOException e) {
      throw died();
    }
  }

  Reply receive() throws ImputeException, InterruptedException {
    Reply reply = replies.take();
    if (reply.tag == Reply.Tag.ENDED) {
      throw reply.text.isEmpty() ? died() : new ImputeException(reply.text);
    }
    return reply;
  }

  boolean isAlive() {
    return process.isAlive();
  }

  /** It also closes the pipes, which ends a Python that was started through a script. */
  void end() {
    process.destroyForcibly();
  }

  private ImputeException died() throws InterruptedException {
    String status = process.waitFor(2, TimeUnit.SECONDS) ? " (status " + process.exitValue() + ")" : "";
    return new ImputeException("The Python process that does the work ended unexpectedly" + status + ".\n\n"
        + "Try again, which starts a new one. If that ends too, the computer has probably run out of memory: "
        + "use fewer rows or a lighter method. Anything that Python said is in WEKA's log.");
  }

  private void readReplies() {
    String problem = "";
    try (DataInputStream in = new DataInputStream(new BufferedInputStream(process.getInputStream(), BUFFER))) {
      replies.add(new Reply(Reply.Tag.GREETING, readGreeting(in)));
      while (true) {
        replies.add(Reply.read(in));
      }
    } catch (IOException e) {
      // The process has ended, and whoever waits for it will say so.
    } catch (OutOfMemoryError e) {
      problem = "WEKA has no memory left for the result: start it with a larger heap (-Xmx).";
    } finally {
      replies.add(new Reply(Reply.Tag.ENDED, problem));
    }
  }

  /** Start-up scripts may print lines before it. */
  private static String readGreeting(DataInputStream in) throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = in.read(); next >= 0; next = in.read()) {
      if (next != '\n') {
        line.append((char) next);
      } else if (line.indexOf(GREETING) == 0) {
        return line.substring(GREETING.length());
      } else {
        line.setLength(0);
      }
    }
    throw new EOFException();
  }

  private void readErrors() {
    try (BufferedReader in = new BufferedReader(
        new InputStreamReader(process.getErrorStream(), StandardCharsets.UTF_8))) {
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        System.err.println(line);
        lastError = line.trim().isEmpty() ? lastError : line;
      }
    } catch (IOException e) {
      // The pipe was closed because the process was ended.
    }
  }

  private static Thread inBackground(Runnable work) {
    Thread thread = new Thread(work, "weka-impute pipe");
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}

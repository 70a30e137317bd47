"""Lines for a broker's log."""

STARTED = "[2026-04-10 03:00:00,000] INFO Kafka Server started (kafka.server.KafkaRaftServer)\n"
DISK_FULL = (
    "[2026-04-10 03:06:11,204] ERROR Error while appending records to orders-7 in dir /data/kafka"
    " (org.apache.kafka.storage.internals.log.LogDirFailureChannel)\n"
    "java.io.IOException: No space left on device\n"
    "\tat java.base/sun.nio.ch.FileDispatcherImpl.write0(Native Method)\n"
)
OUT_OF_MEMORY = (
    "[2026-04-10 03:07:40,010] ERROR Processor got uncaught exception. (kafka.network.Processor)\n"
    "java.lang.OutOfMemoryError: Java heap space\n"
    "\tat java.base/java.nio.HeapByteBuffer.<init>(HeapByteBuffer.java:64)\n"
)

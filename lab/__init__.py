"""Real Apache Kafka on loopback, and ways to break it: for the demo and the end-to-end tests."""

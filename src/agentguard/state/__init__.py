"""What is kept between hook calls: counters, the audit log and snapshots."""

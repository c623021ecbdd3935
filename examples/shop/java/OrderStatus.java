package shop;

/** The database holds the position of each, counted from 0. */
public enum OrderStatus {
  PLACED,
  PAID,
  HELD_AT_CUSTOMS,
  DELIVERED
}

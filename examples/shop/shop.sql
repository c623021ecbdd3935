CREATE TABLE orders (id integer PRIMARY KEY, customer text, status smallint, total_cents integer);
INSERT INTO orders VALUES (6, 'Grace', 3, 4500), (7, 'Ada', 2, 12000);

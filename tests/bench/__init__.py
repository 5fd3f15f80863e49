"""The measurements of `./dev bench`. Each prints rows of a table, and judges nothing."""

"""These are the shapes that the stages hand to one another, and that users see."""

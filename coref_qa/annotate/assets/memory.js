// What a tab remembers through a reload: where it was looking, and how it numbered the entities.

export function recall(name) {
  return JSON.parse(sessionStorage.getItem(`coref-qa ${name}`));
}

export function remember(name, value) {
  try {
    sessionStorage.setItem(`coref-qa ${name}`, JSON.stringify(value));
  } catch {
    // The storage is full. Only the place is lost, and never an answer.
  }
  return value;
}

# Without this group, each query takes its one best answer. The last three are for English.
by_entity: true # a query's answers in one entity pool their probability
speakers: true # each named speaker's "I" is one entity, and no other speaker's
binding: true # in "She avoids Robin.", the two are not one
characters: true # a person's name and its variants are one entity, however far apart

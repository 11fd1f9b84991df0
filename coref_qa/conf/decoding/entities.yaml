# Without this group, each query takes its one best answer.
by_entity: true # a query's answers in one entity pool their probability
entities: true # a learned scorer of whole entities joins what the links left apart; see task=entities
characters: true # in English, names join and part people where they lie beyond linker.neighbourhood

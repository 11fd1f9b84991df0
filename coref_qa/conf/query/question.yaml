# A written question, with no context.
defaults: [markers, _self_]
template: "{who} does {mention} refer to?"

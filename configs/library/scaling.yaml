# How figures move between nodes and supplies. Only ratios of these laws are used.
version: 1
scaling:
  logic:
    about: Digital logic, memories and routers.
    fitted: {node: [7, 130], supply: [0.5, 1.8]}
    nominal_supply:
      law: table(node, 7, 0.7, 10, 0.75, 14, 0.8, 22, 0.85, 32, 0.9, 45, 1, 65, 1.1, 90, 1.2, 130, 1.3)
      source: NeuroSim V2.1's technology table
    energy:
      law: node^0.57 * (supply / nominal_supply)^2
      source: our fit to eight operations at 45 nm (Horowitz, ISSCC 2014) and 7 nm (Jouppi, ISCA 2021)
      fitted: {node: [7, 45]}
    time:
      law: node * supply / nominal_supply * ((nominal_supply - 0.35) / (supply - 0.35))^1.3
      source: "assumption: in proportion to the node, and the alpha-power law with a threshold of 0.35 V"
    area:
      law: table(node, 7, 1, 10, 1.7, 14, 2.9, 16, 3.2, 20, 3.6, 32, 7.8, 45, 17, 65, 25, 90, 48, 130, 110)
      source: Stillmaker and Baas, Integration 2017, from Accelergy's library
    power:
      law: supply / nominal_supply
      source: "assumption: a part leaks the same current at every node"
  analog:
    about: Converters.
    based_on: logic
    fitted: {node: [5, 130]}
    energy:
      law: node^0.46 * (supply / nominal_supply)^2
      source: our fit to 110 Nyquist converters in Murmann's survey (June 2025)
      fitted: {node: [5, 65]}
    time:
      law: supply / nominal_supply * ((nominal_supply - 0.35) / (supply - 0.35))^1.3
      source: "assumption: the same at every node, and the alpha-power law with a threshold of 0.35 V"
    area:
      law: node^0.9933
      source: Andrulis and Chen, Accelergy's ADC plug-in
  predictive:
    about: Logic by predictive transistor models. From 45 to 7 nm it saves six times more energy than `logic`.
    based_on: logic
    energy:
      law: table(node, 7, 0.0654, 10, 0.0816, 14, 0.0962, 16, 0.12, 20, 0.153, 32, 0.457, 45, 0.693, 65, 0.86, 90, 1.315, 130, 2.126) * supply^2
      source: Stillmaker and Baas, Integration 2017, at 0.8 V, from Accelergy's library
      fitted: {node: [7, 130]}

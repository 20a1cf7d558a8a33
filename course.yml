# The course's settings. gradkit's instructor guide describes every key.
# To set a deadline, add to an assignment:  due: 2031-03-04 17:00
format: 1
title: Deep learning in plain NumPy
timezone: UTC
counts: latest
late:
  percent_per_day: 10
  grace_minutes: 15

# Give an assignment a deadline with, for example, `due: 2031-03-04 17:00`.
assignments:
  - id: hw1
    title: Neurons, activations and losses
    units: [unit00_arrays, unit01_neurons, unit02_activations, unit03_losses]
  - id: hw2
    title: Training a network
    units: [unit04_backprop, unit05_optimisation, unit06_initialisation, unit07_regularisation]
  - id: hw3
    title: Convolution and pooling
    units: [unit08_convolution, unit09_pooling]
  - id: hw4
    title: MNIST
    units: [unit10_mnist_dense, unit11_mnist_cnn, unit12_transfer]
  - id: hw5
    title: Deep networks and attention
    units: [unit13_deep_networks, unit14_attention]

# A question with an `edition` does not count in a gradebook that was begun before it was added.
units:
  - id: unit00_arrays
    title: Arrays
    exercises:
      - {id: as_column, points: 1}
      - {id: column_means, points: 1}
      - {id: center_rows, points: 1}
      - {id: scale_columns, points: 1}
      - {id: weighted_sums, points: 1}
      - {id: pick_by_label, points: 1}

  - id: unit01_neurons
    title: Neurons
    exercises:
      - {id: perceptron, points: 1}
      - {id: sigmoid, points: 1}
      - {id: sigmoid_grad, points: 2}
      - {id: logistic_regression, points: 1}
      - {id: collapse_layers, points: 2}
    written:
      - {id: collapse_proof, points: 2}

  - id: unit02_activations
    title: Activations
    exercises:
      - {id: tanh, points: 1}
      - {id: tanh_grad, points: 1}
      - {id: relu, points: 1}
      - {id: relu_grad, points: 1}
      - {id: leaky_relu, points: 1}
      - {id: leaky_relu_grad, points: 1}
      - {id: softplus, points: 1}
      - {id: softplus_grad, points: 1}
      - {id: selu, points: 1}
      - {id: selu_grad, points: 1}
      - {id: softmax, points: 3}
      - {id: softmax_backward, points: 3}

  - id: unit03_losses
    title: Losses
    exercises:
      - {id: one_hot, points: 1}
      - {id: squared_error, points: 1}
      - {id: absolute_error, points: 1}
      - {id: huber_loss, points: 2}
      - {id: binary_cross_entropy, points: 2}
      - {id: cross_entropy, points: 3}
      - {id: softmax_cross_entropy, points: 3}

  - id: unit04_backprop
    title: Backpropagation
    exercises:
      - {id: dense_forward, points: 1}
      - {id: dense_backward, points: 3}
      - {id: sigmoid_backward, points: 1}
      - {id: relu_backward, points: 1}
      - {id: numerical_gradient, points: 2}
      - {id: tiny_forward, points: 1}
      - {id: tiny_backprop, points: 3}
      - {id: mlp_forward, points: 2}
      - {id: mlp_backprop, points: 5}

  - id: unit05_optimisation
    title: Optimisation
    exercises:
      - {id: gradient_step, points: 1}
      - {id: gradient_descent, points: 1}
      - {id: minibatches, points: 3}
      - {id: momentum_step, points: 2}
      - {id: adam_step, points: 3}
      - {id: step_decay, points: 1}

  - id: unit06_initialisation
    title: Initialisation
    exercises:
      - {id: fan_in, points: 1}
      - {id: gaussian_init, points: 1}
      - {id: xavier_init, points: 2}
      - {id: he_init, points: 3}
    written:
      - {id: equal_weights, points: 2, edition: 2}

  - id: unit07_regularisation
    title: Regularisation
    exercises:
      - {id: dropout_mask, points: 3}
      - {id: dropout_forward, points: 2}
      - {id: dropout_backward, points: 1}
      - {id: l2_penalty, points: 1}
      - {id: l2_grad, points: 1}
      - {id: l1_penalty, points: 1}
      - {id: l1_grad, points: 1}
      - {id: early_stopping, points: 3}

  - id: unit08_convolution
    title: Convolution
    exercises:
      - {id: conv_output_size, points: 1}
      - {id: conv_param_count, points: 1}
      - {id: conv2d_forward, points: 4}
      - {id: conv2d_backward, points: 5}
    written:
      - {id: small_filters, points: 2, edition: 2}

  - id: unit09_pooling
    title: Pooling
    exercises:
      - {id: max_pool_forward, points: 3}
      - {id: max_pool_backward, points: 4}
      - {id: flatten, points: 1}

  - id: unit10_mnist_dense
    title: MNIST with a dense network
    exercises:
      - {id: train_val_split, points: 2}
      - {id: accuracy, points: 1}
      - {id: confusion_matrix, points: 1}
      - {id: init_mlp, points: 2}
      - {id: train_mlp, points: 5}
    written:
      - {id: best_of_many, points: 2, edition: 2}

  - id: unit11_mnist_cnn
    title: MNIST with a CNN
    exercises:
      - {id: im2col, points: 2}
      - {id: col2im, points: 2}
      - {id: fast_conv_forward, points: 2}
      - {id: fast_conv_backward, points: 3}
      - {id: fast_pool_forward, points: 2}
      - {id: fast_pool_backward, points: 2}
      - {id: cnn_logits, points: 2}
      - {id: cnn_loss_and_grads, points: 6}
      - {id: cnn_speed, points: 4}
      - {id: train_cnn, points: 5}

  - id: unit12_transfer
    title: Transfer learning
    exercises:
      - {id: select_classes, points: 1}
      - {id: replace_head, points: 2}
      - {id: update_unfrozen, points: 2}
      - {id: fine_tune, points: 3}

  - id: unit13_deep_networks
    title: Deep networks
    exercises:
      - {id: BatchNorm, points: 6}
      - {id: layer_norm_forward, points: 2}
      - {id: layer_norm_backward, points: 3}
      - {id: residual_forward, points: 1}
      - {id: residual_backward, points: 3}

  - id: unit14_attention
    title: Attention
    exercises:
      - {id: embedding_forward, points: 1}
      - {id: embedding_backward, points: 2}
      - {id: attention_forward, points: 4}
      - {id: attention_backward, points: 4}
      - {id: split_heads, points: 1}
      - {id: merge_heads, points: 1}
      - {id: multi_head_attention, points: 2}
    written:
      - {id: why_scale, points: 2}
